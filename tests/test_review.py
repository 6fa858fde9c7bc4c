"""`rose review`, in a real browser."""

import json
import os
import re
import shutil
import urllib.request

import pytest

from rose import Pool, Rose
from support.client import raw
from support.command import serving, wait_for
from support.scripted import saying
from support.topics import LABELS, by_topic, knowing, labelled

HOSTILE = 'about refund <img src=x onerror="document.title=1"></p>'


@pytest.fixture
def page(tmp_path):
    with Rose(knowing, embedder=by_topic, labels=LABELS, pool=tmp_path / "p") as router:
        router.pool.seed(labelled(3))
        router.ask("about top up 7")
    with Rose(
        saying("top up", "refund"), embedder=by_topic, labels=LABELS, pool=tmp_path / "p"
    ) as router:
        router.ask(HOSTILE)
    with (
        serving("--pool", tmp_path / "p", command="review") as process,
        Pool(tmp_path / "p") as pool,
    ):
        yield process.url, pool


@pytest.fixture
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is missing")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.add_argument("--headless")
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_the_least_sure_comes_first_and_is_judged_by_keyboard(page, browser):
    url, pool = page

    def text(name):
        return browser.find_element("id", name).text

    def press(keys, status):
        browser.switch_to.active_element.send_keys(keys)
        wait_for(lambda: status in text("status"), 30)

    browser.get(url)
    wait_for(lambda: text("question") == HOSTILE, 30)
    assert (browser.title, browser.find_elements("tag name", "img")) == ("rose review", [])
    assert "10 of 20" in text("votes")
    assert text("neighbours").splitlines()[1] == "about refund 0"
    before = pool.get(HOSTILE)
    press("2", "Verified: refund")
    assert (pool.get(HOSTILE).answer, text("question")) == ("refund", "about top up 7")
    press("u", "Undone")
    assert (pool.get(HOSTILE), text("question")) == (before, HOSTILE)
    press("c", "")
    press("lost crad\n", "did you mean")
    browser.switch_to.active_element.clear()
    browser.find_element("id", "correction").send_keys("lost card\n")
    wait_for(lambda: text("status") == "Verified: lost card", 30)
    press("x", "Marked wrong")
    press("u", "Undone")
    press("a", "Verified: top up")
    assert (text("empty"), pool.unverified()) == ("Nothing is left to review.", [])


def test_no_other_site_can_post_to_it(page):
    url, pool = page
    with urllib.request.urlopen(url) as response:
        token = {
            "X-Rose-Page": re.search('rose-page" content="(.*?)"', response.read().decode())[1]
        }
    row = pool.get(HOSTILE)
    body = {
        "id": row.id,
        "owner": row.owner,
        "task": row.task,
        "shown": row.answer,
        "correct": True,
    }

    def post(**headers):
        return raw(f"{url}api/judge", json.dumps(body).encode(), **headers)[0]

    assert post() == post(Origin="http://localhost:9") == 403
    assert post(**token, Origin="https://page.example") == post(**token, Host="page.example") == 403
    assert not pool.get(HOSTILE).verified
    assert (post(**token), post(**token)) == (200, 409)
