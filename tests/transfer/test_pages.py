import pytest
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from memd.transfer.pages import from_html

CODE = "if a * b:\n    go(1)\n\n404"
LINES = list(enumerate(CODE.split("\n"), 9))
NUMBERS = "9\n10\n11\n12\n"


def markdown(page):
    return from_html(page, "")[1]


def each(form):
    return "".join(form.format(n=n, line=line) for n, line in LINES)


def columns(gutter, code):
    return f"<table>\n<tbody><tr>\n{gutter}\n{code}\n</tr></tbody></table>"


@pytest.mark.parametrize("linenos", ["table", "inline"])
@pytest.mark.parametrize(
    "options",
    [{}, {"noclasses": True}, {"anchorlinenos": True, "lineanchors": "L"}, {"linenostep": 2}],
)
def test_pygments_listings_are_code(linenos, options):
    page = highlight(CODE, PythonLexer(), HtmlFormatter(linenos=linenos, **options))
    assert markdown(page) == f"```\n{CODE}\n```"


LISTINGS = {
    "rouge": "<pre><code>"
    + columns(
        f'<td class="rouge-gutter gl"><pre class="lineno">{NUMBERS}</pre></td>',
        f'<td class="rouge-code"><pre>{CODE}\n</pre></td>',
    ),
    "rouge by line": "<table>"
    + each('<tr><td class="rouge-gutter"><pre>{n}</pre><td><pre>{line}\n</pre>'),
    "chroma": "<pre>"
    + each('<span class="line"><span class="ln"><a href="#{n}">{n}</a></span>{line}\n</span>'),
    "rustdoc": "<pre>" + each("<a href=#{n} id={n}>{n}</a>{line}\n"),
    "hugo": "<pre>" + each('<span style="white-space:pre;user-select:none">{n}</span>{line}\n'),
    "no classes": columns(f"<td><pre>{NUMBERS}</pre>", f"<td><pre>{CODE}</pre>"),
    "hexo": columns(
        '<td class="gutter"><pre>' + each("<span>{n}</span><br>") + "</pre>",
        '<td class="code"><pre>' + each('<span class="line">{line}</span><br>') + "</pre>",
    ),
    "highlight.js": "<pre><code><table>"
    + each('<tr><td class="hljs-ln-numbers" data-line-number="{n}"></td><td>{line}</td></tr>'),
    "prism": f'<pre class="line-numbers"><code>{CODE}<span class="line-numbers-rows"><span>',
    "a div a line": "<pre>" + each('<div><span class="line-number">{n}</span>{line}<br></div>'),
    "github": "<table>"
    + each('<tr>\n <td class="blob-num" data-line-number="{n}"></td>\n <td>{line}</td>\n</tr>'),
    "beside": f'<pre>{CODE}</pre><div class="line-numbers-wrapper">' + each("<span>{n}</span><br>"),
}


@pytest.mark.parametrize("page", LISTINGS.values(), ids=LISTINGS)
def test_other_highlighters_listings_are_code(page):
    assert markdown(page) == f"```\n{CODE}\n```"


def test_a_listing_keeps_its_title_and_language_and_its_own_fences():
    page = (
        '<table><tr><th colspan="2">a.md</th></tr><tr><td class="linenos"><pre>1</pre></td>'
        '<td><pre><code class="language-md">```</code></pre></td></tr></table><p>After'
    )
    assert markdown(page) == "a.md\n\n````md\n```\n````\n\nAfter"


@pytest.mark.parametrize(
    ("page", "part"),
    [
        ("<table><tr><td>1<td>Build<tr><td>2<td>Ship", "| 1 | Build |\n| 2 | Ship |"),
        ('<table><tr><td style="padding:2px">1<td><pre>make</pre>', "| 1 | "),
        ('<table><tr><td class="gutter-sm">8080<td>http', "| 8080 | http |"),
        ('<pre><span style="padding:2px">404</span> Not Found</pre>', "404 Not Found"),
        ("<table><tr><td><pre>200</pre><td><pre>OK</pre>", "200"),
        ('<table><tr><th>Line<th>Item<tr><td class="line-number">1<td>Tea', "| 1 | Tea |"),
        ('<table><tr><td class="gutter"><td><b>Dear</b> all', "**Dear** all"),
        ('<pre><span class="mi">1</span> a\n<span class="mi">2</span> b', "1 a\n2 b"),
        ('<pre>at line <span class="lineno">12</span>', "at line 12"),
        ('<pre><code class="line-numbers">42</code></pre>', "42"),
        ('<pre>6 * 7</pre><pre class="line-numbers"><code>42</code></pre>', "42"),
    ],
)
def test_numbers_that_are_no_gutter_stay(page, part):
    assert part in markdown(page)


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("2<sup>10</sup> jobs, 10<sup>−3</sup> s", "2^10 jobs, 10^−3 s"),
        ("2<sup>n+1</sup>, x<sup>2</sup>y, 2<sup>2<sup>n</sup></sup>", "2^(n+1), x^(2)y, 2^(2^n)"),
        ("<code>2<sup>31</sup>-1</code><pre>2<sup>8</sup></pre>", "`2^31-1`\n\n```\n2^8\n```"),
        ("H<sub>2</sub>O, x<sub>i</sub>, <i>t</i><sub>max</sub>", "H₂O, x_i, *t*_(max)"),
        ("21<sup>st</sup>, 1<sup>er</sup>, Java<sup>®</sup>", "21st, 1er, Java®"),
        ('In 2020<sup><a href="#fn1">1</a></sup>', "In 2020[1]"),
        ('Port 80<a href="#fn2"><sup>2</sup></a>', "Port 80[2]"),
        ('Known<sup><a href="#cite-3">[3]</a></sup>', "Known[3]"),
        ('<a href="a#b">Up to 2<sup>8</sup></a>', "[Up to 2^8](a#b)"),
        ("<p>Text</p><sub>Small print</sub>", "Text\n\nSmall print"),
        ('2<span style="vertical-align:super">10</span>', "2^10"),
        ("<math><msup><mn>2</mn><mn>10</mn></msup></math>", "2^10"),
        ("<math><mfrac><mn>1</mn><mrow><mi>n</mi><mo>+</mo><mn>2</mn></mrow></mfrac>", "1/(n+2)"),
        (
            '<math><mn>2</mn><annotation encoding="application/x-tex">2^{10}</annotation></math>'
            '<span class="katex-html">210</span>',
            "`2^{10}`",
        ),
    ],
)
def test_raised_and_lowered_text_keeps_its_meaning(page, text):
    assert markdown(page) == text
