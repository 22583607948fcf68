import pytest

from bugstudy import InputError, Taxonomy, load_taxonomy

SMALL = """\
name: small
dimensions:
  - key: severity
    categories:
      - name: High
        aliases: [severe]
      - name: No
"""


def test_the_shipped_taxonomy_is_the_papers():
    taxonomy = load_taxonomy()
    sizes = {column: len(taxonomy.categories(column)) for column in taxonomy.columns}
    assert sizes == {"root_cause": 12, "subcause": 13, "symptom": 6, "stage": 3, "framework": 8}


def test_every_shipped_category_is_explained_and_every_rule_is_marked_as_ours():
    for dimension in load_taxonomy().dimensions:
        for entry in [*dimension.categories, *dimension.subcategories]:
            assert entry.definition and entry.example, entry.name
        assert not dimension.rules or "Not the paper's" in dimension.rules_source


@pytest.mark.parametrize("typed", ["Wrong Code ", "wrong_code", "WRONG-CODE", "wrong result"])
def test_labels_resolve_whatever_their_spelling(typed):
    assert load_taxonomy().resolve("symptom", typed) == "Wrong Code"


def test_an_unknown_label_names_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'Crash'"):
        load_taxonomy().resolve("symptom", "Crsh")


def test_a_subcategory_knows_its_parent():
    assert load_taxonomy().parent("subcause", "wrong name") == "API Misuse"


def test_a_project_may_lack_a_stage():
    stage = load_taxonomy().dimension("stage")
    assert [len(stage.for_project(name)) for name in ("TVM", "taichi")] == [3, 2]


def test_a_taxonomy_reads_back_from_its_own_yaml():
    taxonomy = load_taxonomy()
    assert Taxonomy.from_yaml(taxonomy.to_yaml()) == taxonomy


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_words_stay_labels_in_any_unicode_encoding(tmp_path, encoding):
    path = tmp_path / "small.yaml"
    path.write_text(SMALL, encoding=encoding)
    assert load_taxonomy(path).categories("severity") == ["High", "No"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("aliases", "aliasses", r"line 6, dimensions.0.categories.0.aliasses: unknown key"),
        ("- name: No", "- definition: x", r"line 7, dimensions.0.categories.1.name: .* required"),
        ("name: No", "name: Severe", r"line 3, .*'High' and 'Severe' share"),
        ("[severe]", "[severe", r"line \d: not valid YAML"),
        ("aliases: [severe]", "name: Low", r"line 6: 'name' is given twice"),
        ("    categories", "    only_when: {stage: x}\n    categories", r"only_when of 'severity'"),
        ("name: No", "name: No\n        subcategories: [{name: a}]", r"needs a subcategory_key"),
        ("name: No", "name: No\n    rules: [{text: t, categories: [Hihg]}]", r"mean 'High'"),
        (SMALL, "- a list", r"needs the keys"),
    ],
)
def test_an_error_names_its_line_or_key(old, new, message):
    with pytest.raises(InputError, match=message):
        Taxonomy.from_yaml(SMALL.replace(old, new))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yaml"):
        load_taxonomy(tmp_path / "absent.yaml")
