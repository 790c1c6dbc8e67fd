from selenium.webdriver.common.keys import Keys

from dashboard.pages.gallery.scenes import SCENES

CHARTS = "#gallery-charts"


def test_a_choice_is_drawn_and_has_an_address(browser):
    browser.visit("/gallery?concept=xor&learner=bayes&instance=2")
    browser.assert_text("#gallery-stage", "Computing the figures")
    browser.assert_text("#gallery-stage", "Naive Bayes on xor")
    browser.assert_text(CHARTS, "−13.3")  # the optimal -2/15

    browser.choose("Concept", "disjunct")
    browser.choose("Learner", "Decision tree")
    browser.assert_text("#gallery-overviews", "Decision tree, over 1,000 instances")
    browser.assert_text("#gallery-interactions", "I1 = 1 with I2 = 1")
    browser.field("Instance").send_keys(Keys.ARROW_UP)
    browser.assert_text("#gallery-stage", "Instance 3 is of class")
    assert browser.driver.switch_to.active_element == browser.field("Instance")
    assert browser.driver.current_url.endswith("?concept=disjunct&learner=tree&instance=3")

    browser.fill("Instance", "1001")
    browser.assert_text("#message", "from 1 to 1,000")
    assert not browser.find_elements(CHARTS)
    browser.fill("Instance", "1000")
    browser.assert_text("#gallery-stage", "Instance 1000 is of class")

    browser.click('//a[@href="/gallery/baselines"]')
    browser.assert_text(CHARTS, "Compared with (1, 1)")
    browser.driver.back()
    browser.assert_text("#gallery-stage", "Instance 1000 is of class")
    assert browser.field("Learner").get_attribute("value") == "Decision tree"


def test_a_scene_opens_from_its_address_and_leads_to_the_free_choice(browser):
    browser.visit("/gallery/parity")
    browser.assert_text("#gallery-notice", SCENES["parity"].notice[0])
    browser.assert_text("#gallery-interactions", "I1 = 1 with I2 = 0 and I3 = 1")
    browser.assert_text(CHARTS, "R3 =")

    browser.click('//*[@id="gallery-interactions"]//button')
    marker = "return document.querySelector('#gallery-chart-0 .js-plotly-plot').data[0].marker"
    browser.wait_until(
        lambda: browser.driver.execute_script(marker)["line"]["width"] == [2, 2, 2, 0, 0, 0]
    )

    browser.click_text("Try other learners and instances")
    browser.assert_text(CHARTS, "Optimal")
    browser.assert_text("#gallery-stage", "Decision tree on xor")
    assert browser.field("Concept").get_attribute("value") == "xor"
