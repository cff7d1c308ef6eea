"""The web pages, used in headless Chromium as a reviewer would use them."""

import itertools
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from repositories import git

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser_context():
    path = shutil.which("chromium")
    if not path:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser.new_context(viewport={"width": 1440, "height": 860}, offline=True)


@pytest.fixture
def show(browser_context, lineage, tmp_path):
    """Opens a command's page. An error, a dialog or a request for anything else fails the test."""
    page = browser_context.new_page()
    file = tmp_path / "page.html"
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(file.as_uri()) or faults.append(r.url))

    def open_page(*arguments):
        file.write_text(lineage(*arguments, "--format", "html", status=None).stdout, "utf-8")
        page.goto(file.as_uri())
        return page

    open_page.faults = faults
    yield open_page
    page.close()
    assert not faults


@pytest.fixture
def shop(show, repository):
    return show("diff", repository / "examples/shop/before", repository / "examples/shop/after")


@pytest.fixture
def show_edit(show, write_project):
    """Opens the diff of a SQL script and the same with `old` replaced."""

    def open_diff(script, old, new):
        before = write_project({"all.sql": script}, "before")
        return show("diff", before, write_project({"all.sql": script.replace(old, new)}, "after"))

    return open_diff


def card(page, model):
    return page.get_by_role("group", name=model, exact=True)


def slot(page, model, name):
    return card(page, model).locator(".slot", has=page.get_by_text(name, exact=True))


def expect_selected(page, label):
    expect(page.locator("#detail h2")).to_have_text(label)


def traced(page):
    return set(
        page.locator(".slot.traced").evaluate_all(
            "slots => slots.map(s => `${s.parentNode.ariaLabel}.${s.firstChild.textContent}`)"
        )
    )


def marks(page):
    return page.locator("mark").all_text_contents()


def test_a_diff_opens_on_its_verdict_and_cause(shop):
    expect(shop.locator(".count")).to_have_text(["2 rebuild", "2 skip", "1 untouched"])
    expect(card(shop, "shop.customers").locator(".badge")).to_have_text("rebuild")
    expect(card(shop, "shop.daily_revenue").locator(".badge")).to_have_text("skip")
    expect(slot(shop, "shop.customers", "email").locator(".sign")).to_have_text("~")
    expect(slot(shop, "shop.customers", "country").locator(".sign")).to_have_text("")

    assert marks(shop) == ["email", "lower(trim(email))"]
    old, new = (shop.locator(f".line.{side}").bounding_box() for side in ("old", "new"))
    assert old["y"] == new["y"]
    assert old["x"] < new["x"]

    boxes = [each.bounding_box() for each in shop.locator(".card").all()]
    for a, b in itertools.combinations(boxes, 2):
        assert a["x"] != b["x"] or a["y"] + a["height"] < b["y"]


def test_a_column_is_traced_through_models_that_the_change_does_not_reach(shop):
    slot(shop, "shop.orders", "amount").click()
    expect_selected(shop, "shop.orders.amount")
    assert marks(shop) == ["cents / 100 AS amount"]
    values = {
        "raw.orders.cents",
        "shop.orders.amount",
        "shop.daily_revenue.revenue",
        "shop.monthly_revenue.revenue",
    }
    rows = {"shop.orders.row set", "raw.orders.row set", "raw.orders.status"}
    assert traced(shop) == values | rows
    shop.get_by_label("with its row set").uncheck()
    assert traced(shop) == values


def test_a_column_shows_its_type_and_what_that_was(show_edit):
    page = show_edit("CREATE TABLE a AS SELECT x::INT AS x FROM t", "INT", "DATE")
    slot(page, "a", "x").click()
    expect(page.locator("#detail .facts")).to_contain_text("DATE, was INT", ignore_case=True)


def test_filters_and_joins_are_drawn_unlike_values(shop):
    slot(shop, "shop.mailing_list", "row set").click()
    expect_selected(shop, "rows of shop.mailing_list")
    assert {"shop.orders.customer_id", "raw.customers.deleted"} <= traced(shop)
    assert "shop.customers.country" not in traced(shop)
    dashes = {
        shop.locator(f"#wires .traced.{kind}").evaluate("w => getComputedStyle(w).strokeDasharray")
        for kind in ("value", "filter", "join")
    }
    assert len(dashes) == 3


def test_search_links_and_history(shop):
    shop.get_by_role("searchbox").fill("monthly coun")
    shop.locator("#results a").click()
    expect_selected(shop, "shop.monthly_revenue.country")
    assert shop.url.endswith("#model=shop.monthly_revenue&column=country")
    before = traced(shop)
    shop.reload()
    assert traced(shop) == before
    shop.go_back()
    expect_selected(shop, "shop.customers")
    shop.goto(shop.url + "#model=%zz&column=gone")
    expect(shop.locator(".card")).to_have_count(7)


def test_the_keyboard_alone_is_enough(shop):
    shop.keyboard.type("/shop.orders.amount\n")
    expect_selected(shop, "shop.orders.amount")
    for key in ("ArrowRight", "ArrowRight", "ArrowUp", "Enter"):
        shop.keyboard.press(key)
    expect_selected(shop, "shop.daily_revenue.country")
    expect(slot(shop, "shop.daily_revenue", "country")).to_be_focused()
    shop.keyboard.press("j")
    expect_selected(shop, "shop.monthly_revenue")
    shop.keyboard.press("Escape")
    expect_selected(shop, "shop.customers")


def test_zooming_and_dragging(shop):
    before = card(shop, "shop.orders").bounding_box()
    shop.keyboard.type("++")
    zoomed = card(shop, "shop.orders").bounding_box()
    assert zoomed["width"] == pytest.approx(before["width"] * 1.25**2, abs=1)
    gutter = zoomed["x"] - 40
    shop.mouse.move(gutter, 300)
    shop.mouse.down()
    shop.mouse.move(gutter - 60, 300)
    shop.mouse.up()
    assert card(shop, "shop.orders").bounding_box()["x"] == pytest.approx(zoomed["x"] - 60, abs=1)


def test_the_theme_follows_the_system_until_it_is_switched(shop):
    expect(shop.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    shop.emulate_media(color_scheme="dark")
    expect(shop.locator("body")).to_have_css("background-color", "rgb(23, 27, 34)")
    shop.keyboard.press("t")
    expect(shop.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_removed_column_leads_to_the_reader_that_it_breaks(show_edit):
    script = """
        CREATE TABLE users AS SELECT id, email FROM raw;
        -- Wide characters must not shift the mark.
        CREATE TABLE letters AS SELECT 'é😀' AS greeting, email FROM users;
    """
    page = show_edit(script, "id, email", "id")
    expect_selected(page, "letters")
    assert marks(page) == ["email"]
    expect(page.locator(".remark.error")).to_contain_text("all.sql:4:")
    expect(slot(page, "users", "email").locator(".sign")).to_have_text("−")
    slot(page, "users", "email").click()
    expect_selected(page, "users.email")
    assert {"raw.email", "letters.email"} <= traced(page)


def test_explain_follows_a_name_through_stars(show, write_project):
    script = """
        CREATE VIEW staged AS SELECT * FROM raw;
        CREATE VIEW totals AS SELECT price * 2 AS total, note FROM staged;
    """
    page = show("explain", "totals.total", "-p", write_project({"all.sql": script}))
    expect_selected(page, "totals.total")
    columns = {name for name in traced(page) if "row set" not in name}
    assert columns == {"totals.total", "staged.price", "raw.price"}


def test_a_column_is_marked_where_it_is_computed(show, write_project):
    script = "CREATE VIEW v AS WITH last AS (SELECT a + 1 AS b, c FROM raw) SELECT * FROM last"
    page = show("explain", "v.b", "-p", write_project({"all.sql": script}))
    assert marks(page) == ["a + 1", "*"]


def test_no_change(show_edit):
    script = "".join(f"CREATE TABLE t{n} AS SELECT {n} AS x;" for n in range(20))
    page = show_edit(script, "", "")
    expect(page.locator("#cards")).to_have_text("Nothing changed.")
    page.keyboard.type("/t19\n")
    expect(card(page, "t19")).to_be_visible()


@pytest.mark.parametrize(
    "name", ["<img src=x>|</script>", "<!--<script>`a` 'b' \"c\"\n&rows#%{{data}}", "__proto__"]
)
def test_names_stay_text(show_edit, name):
    quoted = '"' + name.replace('"', '""') + '"'
    script = f"""{{% raw %}}
        CREATE TABLE {quoted} AS SELECT 1 AS {quoted};
        CREATE TABLE reader AS SELECT {quoted} AS copy FROM {quoted};
    {{% endraw %}}"""
    page = show_edit(script, "SELECT 1", "SELECT 2")
    shown = name.replace("\n", "\\n")
    slot(page, "reader", "copy").click()
    expect_selected(page, "reader.copy")
    page.locator("#detail .entry").click()
    expect_selected(page, f"{shown}.{shown}")
    page.reload()
    expect_selected(page, f"{shown}.{shown}")
    assert marks(page) == ["1", "2"]
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2


def test_the_policy_refuses_other_scripts(show, shop, tmp_path):
    file = tmp_path / "page.html"
    tampered = file.read_text("utf-8").replace("<main>", "<main><script>window.ran = 1</script>")
    file.write_text(tampered, "utf-8")
    shop.reload()
    expect(shop.locator(".card")).to_have_count(7)
    assert shop.evaluate("window.ran") is None
    assert "Content Security Policy" in show.faults.pop()


def test_ten_thousand_models_are_drawn_by_neighbourhood(show_edit):
    script = "CREATE TABLE m0 AS SELECT id, price + 1 AS price FROM raw;\n" + "".join(
        f"CREATE TABLE m{n} AS SELECT id, price FROM m{max(n // 2, n - 3)};\n"
        for n in range(1, 10_000)
    )
    page = show_edit(script, "+ 1", "+ 2")
    expect(page.locator("#drawn")).to_have_text("40 of 10,001 models")
    page.keyboard.type("/m9999.price\n")
    expect_selected(page, "m9999.price")
    expect(slot(page, "m9999", "price")).to_be_in_viewport()
    assert "m9996.price" in traced(page)
    page.get_by_text("Draw more").click()
    expect(page.locator(".card")).to_have_count(80)
    assert page.evaluate("document.querySelectorAll('*').length") < 5000


def test_the_page_does_not_depend_on_threads(lineage, repository):
    sides = [repository / "examples/shop" / side for side in ("before", "after")]
    one, four = (lineage("diff", *sides, "--format", "html", "-j", n).stdout for n in (1, 4))
    assert one == four


def test_a_backtest_is_plotted_and_its_texts_stay_text(show, make_repository):
    hostile = '</title></svg><img src=x onerror="alert(1)">&amp;'
    files = {
        "a.sql": "SELECT 1 AS x, 2 AS y",
        "x.sql": "SELECT x FROM a",
        "y.sql": "SELECT y FROM a",
    }
    folder = make_repository(files | {"<b>.sql": "SELECT y FROM a WHERE this is not SQL"})
    for query, subject in (("SELECT 5 AS x, 2 AS y", hostile), ("SELECT 6 AS x, 7 AS y", "both")):
        (folder / "a.sql").write_text(query)
        git(folder, "commit", "-am", subject)
    page = show("backtest", "-p", folder)
    expect(page.locator("h1")).to_have_text("lineage saves 12% of a table-level tool's rebuilds")
    expect(page.locator("#total .line")).to_have_count(2)
    older, newer = page.locator("#each g").all()
    assert older.bounding_box()["x"] < newer.bounding_box()["x"]
    heights = {
        part: older.locator(f".{part}").bounding_box()["height"]
        for part in ("reached", "unproved", "saved")
    }
    assert heights["reached"] == pytest.approx(2 * heights["saved"], abs=1)
    assert heights["unproved"] == pytest.approx(heights["saved"], abs=1)
    expect(older.locator("title")).to_contain_text(hostile)
    expect(page.locator("#causes b")).to_have_text("model <b>")
    page.get_by_text("Every commit").click()
    expect(page.get_by_role("cell", name=hostile)).to_be_visible()
