import hashlib
import http.server
import threading
import tracemalloc

import pytest

from hpobench.core.errors import InputError
from hpobench.tasks.gpt import texts
from hpobench.tasks.gpt.corpus import Corpus

PLAY = b"To tune or not to tune.\n" * 200


def decoded(corpus):
    return "".join(corpus.vocabulary[token] for part in (corpus.train, corpus.val) for token in part)


def test_a_text_with_over_256_characters_is_split_and_kept_whole():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 500))) + "\U0001f600" * 500
    corpus = Corpus.from_text(text)
    assert (len(corpus.train), len(corpus.val), decoded(corpus)) == (900, 100, text)


def test_crlf_and_a_byte_order_mark_change_nothing(tmp_path):
    (tmp_path / "clean.txt").write_bytes(PLAY)
    (tmp_path / "saved.txt").write_bytes(b"\xef\xbb\xbf" + PLAY.replace(b"\n", b"\r\n"))
    clean, saved = texts.text_file(tmp_path / "clean.txt"), texts.text_file(tmp_path / "saved.txt")
    assert decoded(saved) == PLAY.decode()
    assert saved.sha256 == clean.sha256 == hashlib.sha256(PLAY).hexdigest()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        ("déjà vu".encode("latin-1"), "isn't UTF-8"),
        ("some text".encode("utf-16"), "isn't UTF-8"),
        ("some text".encode("utf-16-le"), "isn't UTF-8"),
        (b"aaaa", "1 distinct"),
    ],
)
def test_unusable_texts_say_why(tmp_path, content, cause):
    (tmp_path / "text.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        texts.text_file(tmp_path / "text.txt")


def test_a_100_mb_text_takes_memory_in_proportion(tmp_path):
    size = (tmp_path / "long.txt").write_bytes(PLAY * (100_000_000 // len(PLAY)))
    tracemalloc.start()
    corpus = texts.text_file(tmp_path / "long.txt")
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    (tmp_path / "long.txt").unlink()
    assert len(corpus.train) + len(corpus.val) == size
    assert kept < 1.1 * size and peak < 3.5 * size


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback that stands for the text's home, with an empty cache."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(PLAY)))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.body, server.requests, server.url = PLAY, 0, f"http://127.0.0.1:{server.server_port}/input.txt"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    monkeypatch.delenv("HPOBENCH_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(texts, "SHAKESPEARE_SHA256", hashlib.sha256(PLAY).hexdigest())
    yield server
    server.shutdown()
    server.server_close()


def test_the_download_is_cached(mirror):
    assert decoded(texts.shakespeare(mirror.url)) == decoded(texts.shakespeare(mirror.url)) == PLAY.decode()
    assert mirror.requests == 1


@pytest.mark.parametrize("body", [PLAY[:1000], PLAY.upper()], ids=["cut", "corrupt"])
def test_a_bad_download_is_never_used_or_kept(mirror, tmp_path, body):
    mirror.body = body
    with pytest.raises(InputError, match=r"connect to the internet.*HPOBENCH_DATA"):
        texts.shakespeare(mirror.url)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_another_text_under_its_name_is_refused(mirror, tmp_path, monkeypatch):
    (tmp_path / texts.SHAKESPEARE_FILE).write_bytes(PLAY.upper())
    monkeypatch.setenv("HPOBENCH_DATA", str(tmp_path))
    with pytest.raises(InputError, match="is not Tiny Shakespeare"):
        texts.shakespeare(mirror.url)


def test_the_real_text(public_texts):
    corpus = texts.shakespeare(url="")
    assert (len(corpus.vocabulary), len(corpus.train) + len(corpus.val)) == (65, 1_115_394)
