from tiny import MARKUP, record

TEXT = "She sat on the bank\nof the river."


def test_tab_walks_through_the_words_and_shows_each_ones_senses(tab, cli, saved_model, wsd, tmp_path):
    cli("tag", TEXT, "--model", saved_model, "--output", tmp_path / "page.html")
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto((tmp_path / "page.html").as_uri())
    assert tab.inner_text(".text") == TEXT
    for result in wsd(TEXT, top_k=3):
        tab.keyboard.press("Tab")
        assert tab.inner_text(":focus .word") == result["word"]
        shown = tab.locator(".card:visible").inner_text()
        for sense in result["candidates"]:
            assert all(part in shown for part in (sense["sense"], sense["definition"], f"{100 * sense['score']:.1f}%"))
        assert tab.evaluate("document.documentElement.scrollWidth") <= 400
    assert len(requests) == 1


def test_users_text_stays_text_in_a_notebook(tab, either_wsd):
    candidates = [{"sense": MARKUP, "definition": MARKUP}]
    text = f"{MARKUP} \0\ud800 {MARKUP}"
    tab.set_content(either_wsd.show(record(text, MARKUP, candidates=candidates))._repr_html_())
    assert tab.inner_text(".text") == f"{MARKUP} \ufffd\ufffd {MARKUP}"
    tab.hover(".word")
    assert tab.inner_text(".card").count(MARKUP) >= 2
    assert (tab.locator("img, script").count(), tab.title()) == (0, "")


def test_overlapping_and_senseless_targets_are_all_shown(tab, wsd, tmp_path):
    targets = [{"start": 7, "end": 13}, {"start": 2, "end": 13}, {"start": 14, "end": 17}]
    wsd.show([{"text": "a fire engine xyz", "targets": targets}, ""]).save(tmp_path / "page.html")
    tab.goto((tmp_path / "page.html").as_uri())
    assert tab.locator(".text").all_inner_texts() == ["a fire engine xyz", ""]
    titles = tab.locator(".title").all_text_contents()
    assert titles == ["fire_engine NOUN", "engine NOUN", "xyz : no sense in the inventory"]
