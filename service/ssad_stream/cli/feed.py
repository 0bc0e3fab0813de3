"""The commands that produce events: `ssad send`, `ssad traffic` and `ssad dead-letters resend`."""

import sys
import time
from itertools import islice

import msgspec

from ssad_stream.cli import traffic as shop
from ssad_stream.settings.commands import ResendSettings, SendSettings, TrafficSettings


def send(settings: SendSettings, path: str) -> None:
    from ssad_stream.cli import kafka
    from ssad_stream.transport.files import open_source

    with open_source(path, settings) as source:
        kafka.send(settings, source.batches(), settings.rate)


def resend(settings: ResendSettings) -> None:
    from ssad_stream.cli import kafka

    kafka.redrive(settings)


def traffic(settings: TrafficSettings) -> None:
    start = time.time() - (settings.count or 0) / settings.rate
    story = islice(shop.events(settings.seed, settings.rate, start), settings.count)
    for number, (event, scene) in enumerate(story):
        if settings.truth:
            event[settings.truth] = "anomaly" if scene in shop.ANOMALOUS else "normal"
        if (early := start + number / settings.rate - time.time()) > 0:
            sys.stdout.buffer.flush()
            time.sleep(early)
        sys.stdout.buffer.write(msgspec.json.encode(event) + b"\n")
    sys.stdout.buffer.flush()
