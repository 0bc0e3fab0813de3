"""Who gets in."""

import re

import httpx
import pytest

from ssad_stream.errors import UserError
from ssad_stream.settings.web import WebSettings
from ssad_stream.web import Service, serve
from tests.web.site import Site


def test_without_a_token_only_this_machines_own_page_and_programs_get_in(cold_site):
    def status(**headers):
        return cold_site.http.post("models/pause", headers=headers).status_code

    strangers = [
        {"Origin": "http://shop.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
    ]
    assert [status(**headers) for headers in strangers] == [403] * len(strangers)
    assert not cold_site.learner.history.paused
    own = {"Origin": cold_site.url, "Sec-Fetch-Site": "same-origin"}
    assert [status(), status(Host="localhost:8000"), status(Host="[::1]"), status(**own)] == [200] * 4


def test_a_token_guards_every_route_of_the_api_but_not_health_or_metrics():
    with Site().served("sesame") as site:
        right = {"Authorization": "Bearer sesame", "Host": "ssad.example"}
        paths = site.http.get("openapi.json", headers=right).json()["paths"]
        routes = [(method, site.url + path) for path, methods in paths.items() for method in methods]
        for headers in {}, {"Authorization": "Bearer sesam"}, {"Authorization": b"Bearer s\xe9same"}:
            assert {site.http.request(*route, headers=headers).status_code for route in routes} == {401}
        assert [site.http.get(site.url + path).status_code for path in ("/", "/healthz", "/metrics")] == [200] * 3


def test_the_page_may_not_be_framed_cached_or_given_other_scripts(cold_site):
    for path in "/", "/api/status":
        headers = cold_site.http.get(cold_site.url + path).headers
        assert {"frame-ancestors 'none'", "script-src 'self'"} <= set(headers["content-security-policy"].split("; "))
        assert headers["cache-control"] == "no-store" and "access-control-allow-origin" not in headers


@pytest.mark.parametrize("exposed", [{"host": "0.0.0.0"}, {"public_url": "https://ssad.example"}])
def test_a_port_that_others_can_reach_gets_a_token_which_is_shown_once(exposed, capsys, caplog):
    service = Service("nothing")
    with caplog.at_level("DEBUG", "ssad_stream"), serve(service, WebSettings(port=0, **exposed)) as page:
        [token] = re.findall(r"#token=(\S{32})", capsys.readouterr().err)
        with httpx.Client(base_url=page, trust_env=False, timeout=60) as http:
            assert http.get("/api/status").status_code == 401
            assert http.get("/api/status", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert token not in caplog.text and "0.0.0.0" not in service.address


def test_a_token_file_is_read_and_an_empty_one_opens_nothing(tmp_path):
    settings = WebSettings(token_file=tmp_path / "token")
    settings.token_file.write_text("sesame\n")
    assert settings.read_token() == "sesame"
    settings.token_file.write_text("\n")
    with pytest.raises(UserError, match="one word"), serve(Service("nothing"), settings):
        pass
