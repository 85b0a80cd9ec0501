import pytest

from memd.records.facts import facts_in


@pytest.mark.parametrize(
    "lines",
    [
        "- [Deploy](deploy.md) — how a release goes out",
        "1. **[a \\[b\\]](<ops/a b.md#top>)**: words",
        "* [[deploy]] words\n  that wrap",
        "- **Deploys**: see [deploy](deploy.md)",
        "- `deploy.md`: words\n- deploy.md",
        "[deploy]: ops/deploy.md",
        "| File | About |\n|---|---|\n| [a](a.md) | words |",
        "## [Deploy](deploy.md)",
        "- 📌 [a](a.md) — words\n- 2031-01-03 [b](b.md)\n- [user] [c](c.md)\n- (ops) [[d]]",
        "- [a [old]](a.md) — words\n- [b](<b (1).md>)\n- [c](c%20(1).md)",
        "| Release notes   | [a](a.md) |\n- How we deploy - [b](b.md)",
    ],
)
def test_link_lines_and_their_headings_are_no_facts(lines):
    assert facts_in(f"# Memory Index\n\n## Work\n{lines}\n".encode()) == []


@pytest.mark.parametrize(
    "line",
    [
        "- The queue needs draining first, see [queue](queue.md).",
        "- [Grafana](https://example.org/a.md) has the dashboards",
        "- Never deploy on Fridays - see [deploy](deploy.md)",
        "- Staging runs on port 5433: [[db]]",
        "[[ -f .env ]] && source .env",
        "- [x] Moved to Postgres",
        "- README.md: never edit it by hand",
        "- [WARN]: means that notes.md is stale",
        "| Port | 8080 |",
        "  - A remark under the link",
        "Added with echo.",
    ],
)
def test_all_else_is_a_fact(line):
    assert facts_in(f"- [a](a.md)\n{line}\n".encode()) == [(2, line)]


def test_facts_keep_their_lines_and_headings():
    text = "---\nname: x\n---\n# Facts\nOne.\n\n# Links\n- [a](a.md)\n- [b](b.md)\nTwo.\n"
    data = text.replace("\n", "\r\n").encode("utf-16")
    assert facts_in(data) == [(4, "# Facts\nOne."), (10, "Two.")]
