"""The page in a second engine. Playwright cannot drive a stock Firefox, so this goes through its own driver."""

import shutil

import pytest

import wouldrun
from tests.support.places import DEMO


@pytest.fixture
def firefox():
    program, driver = shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("no firefox and geckodriver on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = program
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(10)
        yield browser


@pytest.mark.parametrize("size", [(1280, 800), (500, 800)], ids=["desktop", "narrow"])
def test_a_choice_goes_into_the_address_and_back_undoes_it(firefox, tmp_path, size):
    def find(path):
        return firefox.find_element("xpath", path)

    def shown(key, status):
        return find(f'//*[@data-key="{key}"][contains(., " {status}")]')

    page = tmp_path / "page.html"
    page.write_text(wouldrun.report(wouldrun.load(DEMO)), "utf-8")
    firefox.set_window_size(*size)
    firefox.get(page.as_uri())
    shown("extract", "SUCCESS").click()
    assert "fail=" not in firefox.current_url
    find('//label[contains(., "fails")]/input[@name="choice"]').click()
    assert shown("transform", "UPSTREAM_FAILED").is_displayed()
    assert "fail=extract" in firefox.current_url
    firefox.refresh()
    assert "FAILED" in find("//header").text
    firefox.back()
    assert shown("transform", "SUCCESS").is_displayed()
