"""Finding the text that a GPT task names."""

import hashlib
import os
from pathlib import Path

from hpobench.core.errors import InputError
from hpobench.core.files import read_text
from hpobench.tasks.gpt.corpus import Corpus

SHAKESPEARE_FILE = "tiny_shakespeare.txt"
SHAKESPEARE_SHA256 = "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed"
MAX_TEXT_BYTES = 1 << 30
MAX_VOCABULARY = 20_000
_DOWNLOAD_TIMEOUT_S = 5


def text_file(path: Path) -> Corpus:
    text = read_text(path.expanduser(), "text", MAX_TEXT_BYTES)
    if not text or text.isspace():
        raise InputError(f"The text {path} is empty. Give task.path a text to learn from.")
    if "\0" in text:
        raise InputError(f"The text {path} holds NUL bytes, so it isn't UTF-8 text. Save it again as UTF-8.")
    corpus = Corpus.from_text(text)
    if not 1 < len(corpus.vocabulary) <= MAX_VOCABULARY:
        raise InputError(
            f"{path} has {len(corpus.vocabulary)} distinct characters; a text needs 2 to {MAX_VOCABULARY}."
        )
    return corpus


def shakespeare(url: str) -> Corpus:
    """From $HPOBENCH_DATA, else from the cache, else downloaded; always checked against its sha256."""
    folder = os.environ.get("HPOBENCH_DATA")
    path = Path(folder or "", SHAKESPEARE_FILE).expanduser()
    if not (folder and path.is_file()):
        path = _cached_or_downloaded(url)
    corpus = text_file(path)
    if corpus.sha256 != SHAKESPEARE_SHA256:
        raise InputError(
            f"{path} is not Tiny Shakespeare: its sha256 is {hashlib.sha256(path.read_bytes()).hexdigest()}, "
            f"not {SHAKESPEARE_SHA256}. Get it again from {url}, or use it with task=text task.path=FILE."
        )
    return corpus


def _cached_or_downloaded(url: str) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=_DOWNLOAD_TIMEOUT_S)
    try:
        cache = pooch.os_cache("hpobench")
        return Path(
            pooch.retrieve(url, f"sha256:{SHAKESPEARE_SHA256}", SHAKESPEARE_FILE, cache, None, downloader)
        )
    except (OSError, ValueError) as error:
        cause = "it didn't match its sha256" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"Tiny Shakespeare is not in $HPOBENCH_DATA or the cache, and the download failed ({cause}). "
            f"Either connect to the internet and try again, or save {url} as {SHAKESPEARE_FILE} in a "
            "folder and set HPOBENCH_DATA to that folder. To run with no download, use task=pydocs."
        ) from None
