"""What holds in the report and in the viewer alike."""

from playwright.sync_api import expect


def test_every_run_is_in_the_scores_with_their_caveats(page, either):
    page.goto(either)

    expect(page.locator("#scores tbody tr")).to_have_count(78)
    expect(page.locator("#scores .caveats")).to_contain_text("The two verdicts differ on 1 attempt of candidate-b")


def test_the_sort_of_the_scores_survives_reload_and_back(page, either):
    page.goto(either)
    scores = page.get_by_role("region", name="Scores")
    first = scores.locator("tbody th").first

    scores.get_by_role("button", name="Run", exact=True).click()
    expect(first).to_contain_text("candidate-a")
    scores.get_by_role("button", name="Rate").click()
    scores.get_by_role("button", name="Errors").click()
    page.reload()
    expect(first).to_contain_text("candidate-a")
    page.go_back()
    expect(first).to_contain_text("candidate-b")


def test_the_overview_leads_with_the_agents_and_one_chart(page, either):
    page.goto(either)

    expect(page.locator("#scores tbody tr:visible")).to_have_count(2)
    expect(page.locator(".chart:visible h3")).to_contain_text("Outcome")
    page.get_by_role("button", name="By diagnosis").click()
    expect(page.locator(".chart:visible h3")).to_contain_text("Diagnosis")


def test_a_count_and_a_cluster_lead_to_their_attempts(page, either):
    count = page.locator("#count") if either.startswith("file:") else page.locator("h1")
    page.goto(either)

    page.locator("#scores tr", has_text="candidate-b").get_by_role("link", name="5", exact=True).click()
    expect(count).to_have_text("5 attempts")
    page.go_back()
    page.locator(".cluster code").first.click()
    expect(count).to_have_text("71 attempts")
    page.reload()
    expect(count).to_have_text("71 attempts")


def test_search_takes_several_words_and_matches_no_label(page, either):
    count = page.locator("#count") if either.startswith("file:") else page.locator("h1")
    page.goto(either if either.startswith("file:") else f"{either}/attempts")

    for words, found in [("TAX sweep-07", "1 attempt"), ("receipt gold", "1 attempt"), ("resolved", "0 attempts")]:
        page.get_by_role("searchbox").fill(words)
        page.keyboard.press("Enter")
        expect(count).to_have_text(found)


def test_the_report_takes_the_filters_of_the_viewer(page, report, viewer):
    queries = ["run=candidate-a", "run=gold-*&run=sweep-0[!1-7]", "run=*/gold", "phase=gold&show=unresolved"]
    queries += ["blame=patch&show=unresolved&show=tested", "category=assertion", "patch=empty", "q=assertionerror"]

    for query in queries:
        page.goto(f"{viewer}/attempts?{query}")
        listed = page.locator("h1").text_content()
        page.goto(f"{report}#{query}")
        expect(page.locator("#count")).to_have_text(listed)
        assert listed not in ("0 attempts", "113 attempts"), query


def test_a_cause_has_one_colour_in_charts_and_marks(page, report, viewer):
    def colour(address, name):
        page.goto(address)
        return page.locator(f'.marks a[aria-label*="{name}"]').first.evaluate(
            "a => getComputedStyle(a).backgroundColor"
        )

    page.goto(viewer)
    pattern = page.locator('.legend a[href*="cause=p2p_failed"] rect').get_attribute("fill")[4:-1]
    charted = page.locator(f"{pattern} rect").evaluate("rect => getComputedStyle(rect).fill")

    assert charted == colour(report, "PASS_TO_PASS failed") == colour(f"{viewer}/tasks", "PASS_TO_PASS failed")
    assert charted != colour(report, "FAIL_TO_PASS failed")


def test_no_page_is_wider_than_a_phone(page, report, viewer, id_of):
    attempt = f"/attempt/{id_of['gold-2', 'demo__cart-2']}"
    paths = ["/", "/attempts", "/tasks", "/clusters", "/flaky", "/audit", "/sql?q=SELECT+*+FROM+tasks"]
    paths += ["/compare?before=candidate-a&after=candidate-b", "/task?instance=demo__cart-2"]
    paths += [attempt + tab for tab in ("/tests", "/log", "/patch", "")]
    page.set_viewport_size({"width": 360, "height": 740})

    for address in [report, *(viewer + path for path in paths)]:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


def test_text_from_logs_stays_text(page, report, viewer, id_of, markup):
    attempt = id_of[markup, "markup-1"]
    paths = ["/", "/attempts?q=markup", "/task?instance=markup-1", "/sql?q=SELECT+message+FROM+failures"]
    paths += [f"/attempt/{attempt}{tab}" for tab in ("", "/tests", "/log?q=img", "/patch")]

    for address in [f"{report}#attempt={attempt}", *(viewer + path for path in paths)]:
        page.goto(address)
        expect(page.locator("body")).to_contain_text(markup)
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1), address
