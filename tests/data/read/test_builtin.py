import gzip
import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from regsweep.core.errors import InputError
from regsweep.data.description import DataDescription
from regsweep.data.load import load_data
from regsweep.data.read import builtin


def idx(array):
    return (
        bytes([0, 0, 8, array.ndim])
        + np.array(array.shape, ">u4").tobytes()
        + array.astype(np.uint8).tobytes()
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.files[self.path[1:]]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if self.server.cuts_off else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves a small stand-in for MNIST on loopback."""
    pixels = np.random.default_rng(0).integers(0, 256, (70, 4, 4))
    contents = [
        idx(array) for array in (pixels[:50], np.arange(50) % 10, pixels[50:], np.arange(20) // 2)
    ]
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {
            f"{name}.gz": gzip.compress(data)
            for name, data in zip(builtin.FILES, contents, strict=True)
        }
        server.cuts_off = False
        monkeypatch.setitem(
            builtin.CHECKSUMS, "mnist", [hashlib.sha256(data).hexdigest() for data in contents]
        )
        monkeypatch.setitem(builtin.URLS, "mnist", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_digits_are_split_by_class_and_scaled_by_training_rows(configure):
    data = load_data(configure("digits"))
    description, train = data.description, data.dataset.folds[0].train
    assert (description.n_train, description.n_val, description.n_test) == (1150, 288, 359)
    assert data.dataset.x.shape == (1, 1438, 1, 8, 8)
    assert set(np.bincount(data.held_out.y)) <= {35, 36, 37}
    assert data.dataset.x[0, train].mean() == pytest.approx(0, abs=1e-5)
    assert data.dataset.x[0, train].std() == pytest.approx(1, abs=1e-5)
    assert DataDescription.model_validate_json(description.model_dump_json()) == description


def test_digits_need_no_slow_import(configure):
    code = (
        "import sys; from regsweep.config.data import DataConfig;"
        "from regsweep.data.load import load_data;"
        "load_data(DataConfig.model_validate_json(sys.argv[1]));"
        "assert not {'sklearn', 'scipy', 'pandas', 'duckdb'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, configure("digits").model_dump_json()], check=True)


def test_a_download_keeps_the_official_test_rows_and_is_found_again(configure, server, tmp_path):
    data = load_data(configure("mnist", dir=tmp_path))
    assert data.held_out.y.tolist() == (np.arange(20) // 2).tolist()
    assert (data.description.n_train, data.description.n_val) == (40, 10)
    server.files.clear()
    for folder in (tmp_path, tmp_path / "mnist"):
        assert load_data(configure("mnist", dir=folder)).description == data.description


def test_a_cut_off_download_leaves_nothing_and_can_be_repeated(configure, server, tmp_path):
    server.cuts_off = True
    with pytest.raises(InputError, match="cut off"):
        load_data(configure("mnist", dir=tmp_path))
    assert not list((tmp_path / "mnist").iterdir())
    server.cuts_off = False
    assert load_data(configure("mnist", dir=tmp_path)).description.n_test == 20


def test_wrong_content_is_refused_from_a_server_and_from_disk(configure, server, tmp_path):
    name = f"{builtin.FILES[0]}.gz"
    server.files[name] = gzip.compress(b"other")
    with pytest.raises(InputError, match="wrong checksum"):
        load_data(configure("mnist", dir=tmp_path))
    (tmp_path / name).write_bytes(b"other")
    with pytest.raises(InputError, match="lacks the checksum"):
        load_data(configure("mnist", dir=tmp_path))
