import pytest

from ssad_stream.cli import options
from ssad_stream.cli.main import COMMANDS, main
from ssad_stream.settings.commands import RunSettings


def resolve(**flags):
    return options.resolve(RunSettings, flags, options.declared(RunSettings))


def test_a_flag_beats_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    config = tmp_path / "ssad.toml"
    config.write_text('seed = 1\nqueue_size = 7\nwindow-size = 300\nfrom = "latest"\n[field]\nzip = "category"\n')
    monkeypatch.setenv("SSAD_SEED", "2")
    monkeypatch.setenv("SSAD_QUEUE_SIZE", "8")
    settings = resolve(config=config, seed="3", ignore=["a,b", "c"])
    assert (settings.seed, settings.queue_size, settings.window_size, settings.start) == (3, 8, 300, "latest")
    assert (settings.ignore, settings.field) == (("a", "b", "c"), {"zip": "category"})


@pytest.mark.parametrize(
    ("words", "environment", "message"),
    [
        ("rn", {}, "did you mean run?"),
        ("run --alert-rte 1%", {}, "did you mean --alert-rate?"),
        ("run", {"SSAD_TOPC": "x"}, "did you mean SSAD_TOPIC?"),
        ("run --config typo.toml", {}, "did you mean window-size?"),
        ("run --config broken.toml", {}, "broken.toml is not valid TOML"),
        ("run --config absent.toml", {}, "absent.toml: No such file"),
        ("run x", {"SSAD_WINDOW": "long"}, "SSAD_WINDOW: expected a duration"),
        ("run x --strategy best", {}, "--strategy: input should be 'auto'"),
        ("run", {}, "give a file"),
        ("run x --topic t", {}, "not both"),
        ("run x y", {}, "did not expect y"),
        ("run absent.jsonl", {}, "absent.jsonl"),
        ("replay x", {}, "--out: is required"),
        ("replay x --out o --budget 5", {}, "--budget needs --truth"),
        ("review --state nowhere", {}, "nowhere holds no state"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(words, environment, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ssad_stream.logs.configure", lambda settings: None)
    (tmp_path / "typo.toml").write_text("windowsize = 5")
    (tmp_path / "broken.toml").write_text("seed =")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert main(words.split()) != 0
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*name.split(), "--help"])
    assert "--log-level" in capsys.readouterr().out
