import base64
import hashlib
import json
import random
import textwrap
from urllib.parse import quote

import pytest

from memd.records.blobs import readable, without_blobs
from memd.records.summaries import description_of

DATA = random.Random(1).randbytes(1000)
BASE64 = base64.b64encode(DATA).decode()
LINES = textwrap.wrap(BASE64, 76)
SVG = "<svg xmlns='http://www.w3.org/2000/svg'>" + "<path d='M0 0 L9 9' fill='rgb(0)'/>" * 9
HASHES = [hashlib.sha256(bytes(i)).hexdigest() for i in range(5)]


@pytest.mark.parametrize(
    ("around", "blob"),
    [
        ("![panel]({}) is red", f"data:image/png;base64,{BASE64}"),
        ('<img src="{}">', "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAI="),
        ("[a]: <{}>", f"data:font/woff2;charset=utf-8;base64,{quote(BASE64)}"),
        ("![]({})", "\n".join(textwrap.wrap(f"data:image/png;base64,{BASE64}", 72))),
        ('url("{}");', f"data:image/svg+xml;utf8,{SVG}"),
        ("![a]({}) b", f"data:image/svg+xml,{SVG}"),
        ("see {} here", f"data:image/svg+xml,{quote(SVG)}"),
        ("https://x.dev/badge?logo={} ok", f"data:image/png;base64,{BASE64}"),
        ("key={} and\nmore", BASE64),
        ("{}", base64.urlsafe_b64encode(DATA).decode()),
        ("{}", base64.b64encode(bytes(300) + b"\xff" * 300).decode()),
        ("{}", base64.b64encode(b"Plain words, encoded. " * 9).decode()),
        ("-----BEGIN X-----\n{}\n-----END X-----", "\n".join(textwrap.wrap(BASE64, 64))),
        ("logo: |\n  {}\nnext: 1", "\n  ".join(LINES)),
        ("> {}\n> Yes", "\n> ".join(LINES)),
        ("{}\nDone\n", "\n".join(LINES[:4])),
        ('"{}"', json.dumps("\n".join(LINES))[1:-1]),
        ("dump {}.", DATA.hex()),
        ("dump {}.", f"0x{DATA.hex().upper()}"),
        ("{}\n\nEnd", "\n".join(textwrap.wrap(DATA.hex(), 60))),
    ],
    ids=lambda text: text[:24],
)
def test_a_blob_goes_and_the_words_around_it_stay(around, blob):
    text = around.format(blob)
    assert without_blobs(text) == around.format("[…]")
    assert without_blobs(text, keep_lines=True).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        f"Fixed in {HASHES[0][:40]}, image sha256:{HASHES[1]}, {hashlib.sha512().hexdigest()}",
        "\n".join(HASHES),
        "\n".join(each[:40] for each in HASHES),
        f"sha512-{base64.b64encode(DATA[:64]).decode()}",
        f"/var/lib/docker/overlay2/{HASHES[0]}/diff/{HASHES[1]}",
        "src/main/java/com/Example/BillingService/" * 5,
        "\n".join(["Services/Billing/InvoiceGenerationScheduler/RetryPolicyConfiguration"] * 4),
        "AbstractSingletonProxyFactoryBean" * 5,
        "MAX_RETRY_COUNT_FOR_UPLOADS_" * 6,
        f"[report](https://files.example.com/a/b?signature={BASE64[:400]}&v=2)",
        "|" + "-" * 200 + "|\n" + "=" * 200,
        "Write `data:image/png;base64,iVBOR...` or data:text/plain,hello",
        "metadata: " + "word, " * 90,
        "{data:n.data," + "width:n.width," * 20,
    ],
    ids=lambda text: text[:24],
)
def test_hashes_paths_names_and_urls_stay(text):
    assert without_blobs(text) == text


def test_the_strings_of_a_program_stay_closed():
    source = "LOGO = (\n" + "".join(f'    b"{line}"\n' for line in LINES[-4:]) + ")"
    assert without_blobs(source, keep_lines=True) == (
        'LOGO = (\n    b"[…]"\n    b""\n    b""\n    b""\n)'
    )


def test_invisible_characters_do_not_disguise_a_blob():
    assert readable("\u200b".join(textwrap.wrap(BASE64, 20))) == "[…]"


def test_a_derived_description_has_only_what_can_be_read():
    text = f"![](data:image/png;base64,{BASE64})\nThe pa\u200bnel\U000e0041 turns red."
    assert description_of(text) == "The panel turns red."
