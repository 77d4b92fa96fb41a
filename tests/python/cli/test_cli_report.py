"""`tenfold report`, as text and in Chromium."""

import html
import json
import re
import shutil
import subprocess

import ml_dtypes
import numpy as np
import pytest

from checkpoint_support import PIECE, save_as
from cli_support import error_of, on_terminal, text_of
from tenfold.checkpoint import load
from tenfold.checkpoint.measures.histograms import histogram_of
from tenfold.cli.page.charts import HEIGHT, Mark, chart_by_layer

RNG = np.random.default_rng(0)
needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

HELPERS = """
const shown = () => [...document.querySelectorAll("tbody tr")].filter((row) => row.offsetHeight);
const names = () => shown().map((row) => row.cells[0].textContent);
const click = (field) => (document.querySelector(`[data-field=${field}] button`).click(), names());
const type = (text) => {
  const box = document.querySelector("input");
  box.value = text;
  box.dispatchEvent(new Event("input"));
  return names();
};
"""


def in_chromium(page, expression):
    """The value of a JavaScript expression, once the page has loaded."""
    probe = page.with_name("probe.html")
    script = f"{HELPERS} document.body.textContent = JSON.stringify({expression});"
    probe.write_text(f"{page.read_text('utf-8')}<script>{{{script}}}</script>", "utf-8")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={page.parent}/profile"]
    command = ["chromium", *options, "--dump-dom", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


@pytest.fixture
def report(tmp_path):
    def write(tensors, *options, form="safetensors"):
        text_of("report", save_as(form, tensors, tmp_path), *options, "-o", tmp_path / "r.html")
        return tmp_path / "r.html"

    return write


def table_of(page):
    text = page.read_text("utf-8")
    fields = re.findall(r'<th data-field="(\w+)"', text)
    rows = re.findall("<tr.*?</tr>", text[text.index("<tbody>") :])
    records = (dict(zip(fields, re.findall("<td.*?>(.*?)</td>", r), strict=True)) for r in rows)
    return {html.unescape(record["name"]): record for record in records}


def heights_of(picture):
    steps = re.findall(r"V(\d+)h(\d+)", picture)
    return np.array([24 - int(y) for y, length in steps for _ in range(int(length))])


@pytest.mark.parametrize("form", ["safetensors", "awkward.npz", "strided.pt", "gguf"])
def test_histograms_agree_with_numpy(tmp_path, form):
    x = np.round(RNG.normal(size=(7, PIECE // 5)) * 200).clip(-512, 512).astype(np.float32)
    want = np.histogram(x[:, 1:], 64, (-512, 512))[0]
    x[:, 0] = [np.nan, np.inf, -np.inf, np.nan, np.nan, np.nan, np.nan]
    assert (
        histogram_of(load(save_as(form, {"w": x}, tmp_path)), -512, 512).tolist() == want.tolist()
    )


@pytest.mark.filterwarnings("error")
def test_every_kind_of_tensor_has_a_row_and_a_picture_if_it_has_values(report):
    pictured = {
        "outlier": np.float32([0] * 100_000 + [1]),
        "complex": np.complex64([3 + 4j, 1, 1]),
        "long": np.longdouble([1, 1, 2]),
        "wide": np.float64([-1.7e308, -1.7e308, 1.7e308]),
        "tiny": np.float64([0, 0, 5e-324]),
        "bool": np.bool_([0, 0, 1]),
        "record": np.array([(1, 1.0), (1, 2.0)], "i4,f4"),
    }
    blank = {"empty": np.float32([]), "nan": np.float32([np.nan]), "text": np.array(["a"])}
    table = table_of(report(pictured | blank | {"constant": np.full(3, 7.0)}, form="npz"))
    assert [name for name, row in table.items() if row["histogram"] == "-"] == list(blank)
    for name in pictured:
        first, *between, last = heights_of(table[name]["histogram"])
        assert (first, between) == (24, [0] * 62) and 0 < last < 24, name
    assert heights_of(table["constant"]["histogram"]).sum() == 24
    assert table_of(report({})) == {}


def test_a_comparison_shows_errors_and_never_fails(report, tmp_path):
    b = {"h.10.w": np.float32([3, 4]), "h.2.w": np.float32([1, 1]), "gone": np.float32([9])}
    a = {"h.10.w": np.array([3, 0], ml_dtypes.bfloat16), "h.2.w": b["h.2.w"]}
    page = report(a, save_as("npz", b, tmp_path))
    table = table_of(page)
    assert list(table) == ["gone", "h.2.w", "h.10.w"]
    fields = ("rel_l2", "cosine", "max_abs", "flushed_count", "absmax")
    assert [table["h.10.w"][field] for field in fields] == ["0.8", "0.6", "4", "1", "3"]
    assert (table["gone"]["status"], table["gone"]["absmax"]) == ("only_in_b", "9")
    assert re.findall("<title>(h.*?)</title>", page.read_text()) == ["h.10.w: 0.8", "h.10.w: 4"]


def test_the_table_takes_the_usual_options(report):
    tensors = {"a.x": np.float32([0, 0]), "a.y": np.float32([64]), "b": np.float32([1])}
    options = "--group-by 1 --sort max --reverse --top 1 --columns mean,histogram"
    [row] = table_of(report(tensors, *options.split())).values()
    assert (list(row), row["name"], row["mean"]) == (["name", "mean", "histogram"], "a", "21.333")
    assert np.flatnonzero(heights_of(row["histogram"])).tolist() == [0, 63]


def test_a_chart_has_a_line_for_each_part_of_a_stack():
    values = {"dec.0.w": 1, "enc.10.w": 100, "enc.2.w": 10, "enc.2.e.0.u": 2, "enc.2.e.1.u": 5}
    values |= {"norm.w": np.inf, "zero.w": 0, "nan.w": np.nan, "none.w": None}
    chart = chart_by_layer("", (Mark(name, value, 1) for name, value in values.items()))
    assert [label for _, label in chart.x_ticks] == ["dec.0", "enc.2", "enc.10", "norm"]
    rest, experts, w = chart.series
    assert [(dot.mark.name, dot.y) for dot in rest.dots] == [("norm.w", 0)]
    assert (experts.label, [dot.mark.value for dot in experts.dots]) == ("e.*.u", [5])
    ticks = {float(label): y for y, label in chart.y_ticks}
    assert [dot.y for dot in w.dots] == [ticks[1], ticks[10], ticks[100]]
    assert HEIGHT > ticks[1] > ticks[100] > 0 and w.line.count("M") == 2


def test_a_failure_loses_no_file(tmp_path):
    path = save_as("safetensors", {"w": np.float32([1])}, tmp_path)
    (page := tmp_path / "old.html").write_text("old")
    (tmp_path / "folder.html").mkdir()
    before = {file: file.read_bytes() for file in (path, page)}
    assert "ends in .html" in error_of("report", path, "-o", path)
    assert "required: -o" in error_of("report", path)
    assert "need OTHER" in error_of("report", path, "-o", page, "--atol", 1)
    assert "no such file" in error_of("report", tmp_path / "absent.pt", "-o", page)
    assert "nowhere/r.html: no such" in error_of("report", path, "-o", tmp_path / "nowhere/r.html")
    assert "folder.html: is a directory" in error_of("report", path, "-o", tmp_path / "folder.html")
    assert {file: file.read_bytes() for file in tmp_path.iterdir() if file.is_file()} == before


def test_it_shows_its_progress(tmp_path):
    path = save_as("safetensors", {"w": np.float32([1])}, tmp_path)
    with (tmp_path / "out").open("wb") as out:
        assert "100%" in on_terminal("report", path, "-o", tmp_path / "r.html", stdout=out)


@needs_chromium
def test_names_stay_text_and_nothing_is_fetched(tmp_path):
    names = ["<script>", "</script><script>ran=1</script>", "{{ 7*7 }}", "&amp;\"'", "a\nb"]
    names += ["<b>.0.</title><img src=x onerror=ran=1>", "重み"]
    a, b = (
        save_as("safetensors", dict.fromkeys(names, np.float32([x])), tmp_path, f"<i>{x}")
        for x in (1, 2)
    )
    text_of("report", a, b, "-o", page := tmp_path / "r.html")
    shown, ran, strays, title = in_chromium(
        page,
        """[names(), typeof ran, document.querySelectorAll("img, b, i, link, [src], [href]").length,
            document.querySelector("h1").textContent]""",
    )
    assert sorted(shown) == sorted(name.replace("\n", r"\n") for name in names)
    assert (ran, strays, title) == ("undefined", 0, f"{a} against {b}")
    assert not re.search(r"https?:|url\(|@import", page.read_text("utf-8"))


@needs_chromium
def test_sorting_and_filtering(report):
    values = {"w.2": [-1e-7], "w.10": [1.000001] * 3, "nan": [np.nan] * 2, "w.1": [1.000002] * 10}
    page = report({name: np.float32(x) for name, x in values.items()})
    steps = 'names(), click("max"), click("max"), click("shape"), click("name"), type("W.1")'
    assert [" ".join(order) for order in in_chromium(page, f"[{steps}]")] == [
        "nan w.1 w.2 w.10",
        "w.1 w.10 w.2 nan",
        "w.2 w.10 w.1 nan",
        "w.2 nan w.10 w.1",
        "nan w.1 w.2 w.10",
        "w.1 w.10",
    ]


@needs_chromium
def test_a_page_of_10_000_tensors_opens_and_sorts(report):
    x = RNG.normal(size=(10_000, 50)).astype(np.float32)
    page = report({f"layers.{i}.weight": row for i, row in enumerate(x)})
    first, by_max, more, last = in_chromium(
        page,
        """[names(), click("max"), (document.getElementById("more").click(), names()),
            type("layers.9999")]""",
    )
    want = [f"layers.{i}.weight" for i in np.argsort(-x.max(1), kind="stable")]
    assert first == [f"layers.{i}.weight" for i in range(500)]
    assert (by_max, more, last) == (want[:500], want[:1000], ["layers.9999.weight"])
