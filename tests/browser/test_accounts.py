from selenium.webdriver.common.keys import Keys


def sign_in(browser, name, password):
    browser.fill("Name", name)
    browser.fill("Password", password)
    browser.field("Password").send_keys(Keys.ENTER)


def test_an_account_from_its_making_to_a_new_password(browser):
    browser.click_text("Signed in as: owner")
    browser.click_text("Accounts")
    browser.assert_text("main", "Add an account")
    browser.fill("Name", "Clinician A")
    browser.fill("Password", "short")
    browser.click_text("Add account")
    browser.assert_text("#accounts-add-message", "at least 10 characters")
    browser.fill("Password", "forgotten password")
    browser.click_text("Add account")
    browser.assert_text("#accounts-table", "clinician a")
    browser.click_text("Disable: clinician a")
    browser.click_text("Enable: clinician a")
    browser.assert_text("#accounts-change-message", "is enabled")
    assert browser.field("Name").get_attribute("value") == ""
    browser.field("Account").click()
    browser.click('//*[@role="option"][normalize-space()="clinician a"]')
    browser.fill("New password", "first password")
    browser.click_text("Set password")
    browser.assert_text("#accounts-reset-message", "Set a new password for clinician a")

    browser.click_text("Signed in as: owner")
    browser.click_text("Sign out")
    browser.assert_text("h1", "Sign in")
    sign_in(browser, "Clinician A", "first password")
    browser.assert_text("#risk", "in 100")
    assert "Studies" not in browser.text("nav")

    browser.visit("/password")
    browser.fill("Current password", "first password")
    browser.fill("New password", "second password")
    browser.fill("New password again", "second password")
    browser.click('//main//button[normalize-space()="Change password"]')
    browser.click_text("Sign in again")
    browser.assert_text("h1", "Sign in")
    sign_in(browser, "clinician a", "second password")
    browser.assert_text("header", "clinician a")
