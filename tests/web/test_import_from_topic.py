"""`ssad labels import` on Apache Kafka."""

import subprocess
from contextlib import closing

from tests.kafka.copies import Copy, command
from tests.kafka.site import Site, readings
from tests.waiting import until


def test_bare_ids_are_found_in_the_source_topic_and_the_rest_are_listed(kafka, tmp_path):
    site, late = Site(kafka, "confluent-kafka"), tmp_path / "chargebacks.csv"
    site.create(partitions=2)
    site.write(readings(600))
    late.write_text("serial\n" + "".join(f"e{number}\n" for number in (*range(30), 999)))
    with closing(Copy(site, tmp_path, "--id", "serial", "--window-size", 100)) as copy:
        until(lambda: copy.learner().get("model"))
        importing = command(site, "labels", "import", late, "--all-as", "anomaly", "--url", copy.url)
        done = subprocess.run(importing, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stdout.partition("\n")[0]) == (2, "row 31: id e999: no such event was found")
        assert copy.labels() == {f"e{number}": "anomaly" for number in range(30)}
    site.remove()
