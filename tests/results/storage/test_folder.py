import json
import subprocess
import sys

from steelyard.results.storage.folder import Folder
from steelyard.results.storage.s3 import S3Folder
from steelyard.results.store import open_store


def test_a_folder_is_rebuilt_from_its_json(tmp_path):
    bucket = S3Folder("s3://balance/store", "http://127.0.0.1:1", "eu-west-1", no_metadata=True, patience=5)
    for folder in (open_store(tmp_path).folder, bucket):
        assert Folder.from_json(json.loads(json.dumps(folder.to_json()))) == folder


def test_a_linked_file_takes_no_room_and_outlives_its_source(tmp_path):
    folder = open_store(tmp_path).folder
    folder.write("a/part", b"rows")
    (folder / "b").link("part", folder / "a", "part")
    assert (tmp_path / "b/part").samefile(tmp_path / "a/part")
    folder.remove("a")
    assert folder.sizes() == {"b/part": 4}


def test_a_store_on_disk_is_opened_and_written_without_loading_pyarrow(tmp_path):
    script = (
        "import sys; from steelyard.results.store import open_store;"
        "open_store(sys.argv[1]).new_run_folder(); print('pyarrow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", script, tmp_path], text=True) == "False\n"
