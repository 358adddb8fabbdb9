import os
import time

import pytest

from steelyard.core.errors import InputError
from steelyard.results.storage.lease import STALE_SECONDS, Lease, holders
from steelyard.results.store import open_store


@pytest.fixture
def run(tmp_path):
    return open_store(tmp_path).folder


@pytest.mark.parametrize("damaged", [b"", b'{"machine": "a lap', b"\xff\x00", b"{}", b"[]"])
def test_a_damaged_lease_is_live_for_as_long_as_it_is_renewed(run, damaged):
    run.write("leases/other.json", damaged)
    assert holders(run) == ["other.json"]
    long_ago = time.time() - STALE_SECONDS - 1
    os.utime(run.path("leases/other.json"), (long_ago, long_ago))
    assert not holders(run)


def test_a_run_with_a_damaged_live_lease_is_not_taken_over(run):
    with Lease(run) as driver:
        run.write(driver.file, b"{")
        with pytest.raises(InputError, match="is being played"), Lease(run):
            pass
        assert run.exists(driver.file)


def test_a_handover_between_the_listing_and_the_reading_hides_no_driver(run, monkeypatch):
    submitter = Lease(run).__enter__()
    heir = Lease(run, heir_of=submitter.name)

    def hand_over_and_read(folder, name):
        monkeypatch.undo()
        heir.__enter__()
        submitter.__exit__()
        return folder.read(name)

    monkeypatch.setattr(type(run), "read", hand_over_and_read)
    seen = holders(run)
    heir.__exit__()
    assert seen == [f"{heir.name}.json"]
