from memd.api.base import ScopeParams
from memd.api.records import NameParams
from memd.api.rubrics import QualityAddParams, QualityListParams, RubricApproveParams
from memd.rubrics.scores import ScoreHistory
from memd.rubrics.service import Rubrics
from tests.harness import put


def test_an_approval_holds_only_for_the_same_command(local):
    rubrics, file = Rubrics(local.paths, local.stores), local.notes / "rubrics/release.md"
    put(file, "- [ ] Tests: `make test`\n")
    rubrics.approve(RubricApproveParams(id="notes:rubrics/release", commands=["make test"]))
    assert rubrics.get(NameParams(name="Release"))["items"][0]["approved"]
    put(file, "- [ ] Tests: `make deploy`\n")
    assert not rubrics.get(NameParams(name="Release"))["items"][0]["approved"]


def test_a_conflict_copy_is_no_rubric(local):
    for name in ("git.conflict-handling", "git.conflict-0123abcd"):
        put(local.notes / f"rubrics/{name}.md", "- [ ] Resolved\n")
    listed = Rubrics(local.paths, local.stores).list_rubrics(ScopeParams())["rubrics"]
    assert [rubric["id"] for rubric in listed] == ["notes:rubrics/git.conflict-handling"]


def test_scores_go_by_weight_and_show_in_their_own_project(root):
    scores = ScoreHistory(root / "quality.json")
    answers = [{"text": "a", "result": "pass", "weight": 3}, {"text": "b", "result": "fail"}]
    kept = scores.keep(QualityAddParams(rubric="r", items=answers, cwd=str(root / "shop")))
    assert (kept["score"], kept["issues"]) == (75, 1)
    assert scores.trend(QualityListParams(cwd=str(root / "shop")))["scores"] == [kept]
    assert scores.trend(QualityListParams(cwd=str(root / "other")))["scores"] == []
