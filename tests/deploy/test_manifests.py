"""The Compose and Kubernetes files, as their own tools read them."""

import shutil
import subprocess

import yaml

from tests.deploy.stack import ROOT, compose, kubernetes


def test_compose_publishes_on_loopback_only_and_pins_its_images(program):
    services = compose(program).values()
    assert {port["host_ip"] for service in services for port in service.get("ports", ())} == {"127.0.0.1"}
    assert all(service["image"].rpartition(":")[2][-1].isdigit() for service in services if "build" not in service)
    assert all(service["read_only"] for service in services if "build" in service)


def test_both_kinds_of_pod_are_locked_down_and_probed(program):
    pods = [one["spec"]["template"]["spec"] for one in kubernetes(program) if one["kind"] == "Deployment"]
    assert len(pods) == 2
    for pod in pods:
        [container] = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"] and container["securityContext"]["readOnlyRootFilesystem"]
        assert {"livenessProbe", "readinessProbe", "resources"} <= container.keys()


def test_the_autoscaler_watches_the_scorers_group(program, tmp_path):
    from ssad_stream.settings.kafka import KafkaSettings

    folder = shutil.copytree(ROOT / "deploy/kubernetes", tmp_path / "kubernetes")
    entry = folder / "kustomization.yaml"
    entry.write_text(entry.read_text().replace("# components:", "components:"))
    built = subprocess.run([program("kustomize"), "build", folder], capture_output=True, check=True).stdout
    objects = {one["kind"]: one for one in yaml.safe_load_all(built)}
    trigger, config = objects["ScaledObject"]["spec"]["triggers"][0]["metadata"], objects["ConfigMap"]["data"]
    assert trigger["bootstrapServers"] == config["SSAD_KAFKA"]
    assert trigger["consumerGroup"] == KafkaSettings(topic="events", name=config["SSAD_NAME"]).group_for("scorer")


def test_each_alert_is_tested_and_has_a_runbook_entry(program):
    subprocess.run([program("promtool"), "test", "rules", ROOT / "tests/deploy/rule_tests.yml"], check=True)
    subprocess.run([program("promtool"), "check", "config", ROOT / "deploy/prometheus/prometheus.yml"], check=True)
    tests, runbook = (ROOT / "tests/deploy/rule_tests.yml").read_text(), (ROOT / "docs/monitoring.md").read_text()
    for rule in yaml.safe_load((ROOT / "deploy/prometheus/rules.yml").read_text())["groups"][1]["rules"]:
        assert f"alertname: {rule['alert']}\n" in tests and f"### {rule['alert']}\n" in runbook
