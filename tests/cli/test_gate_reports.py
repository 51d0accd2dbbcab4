"""gate --format html and markdown: what the reports say, and that a user's text stays text in them."""

import json
import re
from html.parser import HTMLParser

from runs import CELL, LOSS, OTHER_CELL, TIME, RunTest, log_path, step, steps

OUT_OF_MEMORY = "torch.OutOfMemoryError: HIP out of memory."
MARKUP = "<script>x</script> \"'><img src=a> &amp; a|b ``` [a](http://a.example) @someone #12 *a* :smile: www.a.example"
TAGS = """html head meta title style body header main footer section article div h1 h2 h3 h4 p b strong small span
a code pre mark dl dt dd ul li table thead tbody tr th td figure figcaption svg g path circle text wbr""".split()


class Page(HTMLParser):
    """The elements of a page, each with its attributes and its text. Every one must be closed in order."""

    def __init__(self, source):
        super().__init__()
        self.source, self.elements, self.open = source, [], []
        self.feed(source)
        assert not self.open

    def handle_starttag(self, tag, attributes):
        element = {**dict(attributes), "tag": tag, "text": "", "children": []}
        self.elements.append(element)
        if self.open:
            self.open[-1]["children"].append(element)
        if tag not in ("meta", "wbr"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self.open:
            element["text"] += data

    def all(self, tag, name=None):
        return [each for each in self.elements if each["tag"] == tag and name in (None, each.get("class"))]

    def texts(self, tag, name=None):
        return [each["text"].strip() for each in self.all(tag, name)]

    def rows(self):
        return [[column["text"] for column in row["children"]] for row in self.all("tr")]

    def facts(self):
        return dict(zip(self.texts("dt"), self.texts("dd")))

    def heights(self, chart, curve="run"):
        """Of the points on a line, from the top of the picture."""
        group = next(each for each in self.all("svg", "chart")[chart]["children"] if each.get("class") == curve)
        return [float(y) for y in re.findall(r"[ML]\S+ ([^ML]+)", group["children"][0]["d"])]


class ReportTest(RunTest):
    def report(self, form, *arguments, status=0, path=None):
        return self.cvsconf(
            "gate", path or self.config, "--logs", "logs", "--format", form, *arguments, status=status
        ).stdout

    def page(self, *arguments, **options):
        return Page(self.report("html", *arguments, **options))

    def markdown(self, *arguments, **options):
        return self.report("markdown", *arguments, **options)

    def failing_log(self, text):
        self.log("".join(map(step, range(1, 8))) + f"{OUT_OF_MEMORY} {text}\n")


class Contents(ReportTest):
    def test_a_pass_without_enforced_limits_says_so(self):
        self.configure(enforce_thresholds=False)
        self.log(steps())
        self.assertIn("not enforced", self.page().texts("p", "note")[0])
        self.assertIn("> **Note:** Thresholds are not enforced", self.markdown())

    def test_a_cell_without_a_log_has_no_chart(self):
        self.configure_two_cells()
        self.log(steps())
        page = self.page(status=1)
        self.assertEqual([(row[0], row[2]) for row in page.rows()[1:3]], [(CELL, "✓ Passed"), (OTHER_CELL, "✕ Failed")])
        self.assertEqual(len(page.all("figure")), 2)

    def test_maxtext_has_its_own_model_name_and_metrics(self):
        self.config = self.fixture("maxtext")
        self.log(steps())
        page = self.page(status=1)
        self.assertEqual(page.facts()["Model"], "llama3.1-8b")
        self.assertIn(["Final loss", "missing", "≤ 15", "hand", "", "Skipped"], page.rows())
        self.assertIn("The run cannot be judged", page.texts("div", "failure")[0])


class Charts(ReportTest):
    def test_a_huge_first_step_does_not_flatten_the_rest(self):
        self.log(steps(lambda n: {TIME: 900000.0} if n == 1 else None))
        page = self.page()
        self.assertGreater(max(page.heights(1)) - min(page.heights(1)), 100)
        self.assertIn("Above the scale: 900000 ms at step 1.", page.texts("figure")[1])

    def test_a_long_slow_stretch_stays_on_the_scale(self):
        self.log(steps(lambda n: {TIME: 4000.0 if n > 16 else 1000.0}))
        self.assertEqual(len(self.page().heights(1)), 20)

    def test_any_figures_stay_inside_the_picture(self):
        for losses in ([0], [5], [-3, 2], [1e-300, 2e-300], [1e90, 1], [1, 1 + 1e-6], [-1e90, 1e90], [1e308, 1]):
            with self.subTest(losses):
                self.configure(loss_curve={"enforce": False})
                self.log(steps(lambda n, losses=losses: {LOSS: f"{losses[n % len(losses)]:E}"}))
                page = self.page()
                self.assertTrue(page.heights(0) and all(15 <= y <= 193 for y in page.heights(0)))
                self.assertNotRegex(" ".join(page.texts("text")), "nan|inf")


class UsersText(ReportTest):
    def setUp(self):
        super().setUp()
        self.replace(self.config, "llama3.1_8B", "llama3.1_8B " + json.dumps(MARKUP)[1:-1])

    def test_html_has_only_its_own_elements_and_loads_nothing(self):
        self.failing_log(MARKUP)
        page = self.page(status=1)
        self.assertIn(MARKUP, page.texts("mark")[0])
        self.assertIn(MARKUP, page.texts("h2")[0])
        self.assertLessEqual({each["tag"] for each in page.elements}, set(TAGS))
        self.assertFalse([each for each in page.elements if "src" in each or each.get("href", "#")[0] != "#"])
        self.assertNotRegex(page.texts("style")[0], r"url\(|@import")

    def test_markdown_keeps_it_in_code(self):
        self.failing_log(MARKUP)
        text = self.markdown(status=1)
        self.assertIn("`@someone`", text)
        outside = re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", re.sub(r"(?ms)^```text\n.*?^```$", "", text))
        self.assertNotRegex(outside, r"[<@`&\[]|example|#12|:smile|\*a\*|a\|b")

    def test_a_path_does_not_split_a_row(self):
        self.fixture(into="site/a|b\\|`c\n# d")
        self.fixture(into="site/e")
        self.log(steps())
        row = next(line for line in self.markdown(path="site").splitlines() if "site/a" in line)
        self.assertEqual(len(re.findall(r"(?<!\\)\|", row)), 4)
        self.assertIn("`c\\x0a# d", row)

    def test_hidden_characters_and_bad_bytes_are_spelt_out(self):
        self.failing_log("a\u202eb\x07c BAD")
        log = self.folder / log_path()
        log.write_bytes(log.read_bytes().replace(b"BAD", b"\xff"))
        for form in ("html", "markdown"):
            self.assertIn("a\\u202eb\\x07c \\xff", self.report(form, status=1))

    def test_no_secret_appears(self):
        cluster = self.write("c.json", json.dumps({**json.loads(self.read(self.cluster())), "password": "SESAME-1"}))
        for line in (
            "login with SESAME-1 failed",
            "DB_PASSWORD=open SESAME",
            '{"password": "SESAME"}',
            "docker login --password SESAME",
            "sshpass -p 'a SESAME' ssh",
            "HF_TOKEN=SESAME",
            "wandb_api_key ........ SESAME",
            "using hf_SESAMEaaaaaaaaaaaaaaaaaaaa",
            "https://me:SESAME@a.example/b",
            "Authorization: Bearer SESAME",
        ):
            self.failing_log(f"backward pass: kept {line}" if "pass" not in line.lower() else f"kept {line}")
            for form in ("html", "markdown"):
                with self.subTest(line, form=form):
                    text = self.report(form, "--cluster_file", cluster, status=1)
                    self.assertNotIn("SESAME", text)
                    self.assertIn("kept", text)
