"""Requests generated from the OpenAPI description, valid and invalid, meet no server error."""

import subprocess
import sys

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_nothing(site, tmp_path):
    run = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/openapi.json", "--checks", CHECKS]
    budget = ["--phases", "examples,fuzzing", "--max-examples", "15", "--seed", "0", "--request-timeout", "60"]
    done = subprocess.run(
        [*run, *budget, "--suppress-health-check", "all"], capture_output=True, text=True, cwd=tmp_path, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert site.learner.labels.revision, "the requests reached the learner"
