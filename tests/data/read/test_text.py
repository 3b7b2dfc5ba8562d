import gzip

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from regsweep.data.read.text import copy_text

ACCENTED = ["é", "Zürich", "São", "€", "°C", "µ", "it’s", "ß", "£5", "½", "Ñ", "1\xa0000"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    first_name=st.sampled_from(["a", "BMI", "MZ", "ID3"]),  # the last three begin binary files too
    n_plain_rows=st.sampled_from([1, 40, 30_000]),
    words=st.lists(st.sampled_from(ACCENTED), max_size=3),
    ending=st.sampled_from(["", "\n"]),
    is_gzipped=st.booleans(),
)
@example(first_name="a", n_plain_rows=30_000, words=["é"], ending="", is_gzipped=True)
def test_text_is_decoded_however_few_and_late_its_accents(
    configure, tmp_path_factory, encoding, first_name, n_plain_rows, words, ending, is_gzipped
):
    lines = [f"{first_name},city", *["1.5,Oslo"] * n_plain_rows, *(f"2,{word}" for word in words)]
    text = "\n".join(lines) + ending
    content = text.encode(encoding)
    path = tmp_path_factory.getbasetemp() / ("rows.csv.gz" if is_gzipped else "rows.csv")
    path.write_bytes(gzip.compress(content) if is_gzipped else content)
    copy = path.with_name("copy.csv")
    copy_text(path, copy, configure(), [])
    assert copy.read_text(encoding="utf-8") == text
