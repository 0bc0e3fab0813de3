from tests.kafka.conftest import library, local_site, opened

__all__ = ["library", "local_site", "opened"]
