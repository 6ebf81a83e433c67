"""`mvrender view`: the pictures that its page shows each second while the camera is dragged."""

import shutil
import subprocess

from measure import Bench, print_heading, print_row

SECONDS = 5

# The pointer is pressed by the driver, and then moved on each of the browser's frames.
DRAG = """
const [seconds, done] = arguments, canvas = document.getElementById("picture");
const start = performance.now(), before = Number(canvas.dataset.shown);
(function move() {
  const ms = performance.now() - start;
  canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: 500 + ms / 5, clientY: 350}));
  if (ms < 1000 * seconds) requestAnimationFrame(move);
  else done([(canvas.dataset.shown - before) / seconds, `${canvas.width} × ${canvas.height}`]);
})();
"""


def drag_rates(bench: Bench) -> None:
    driver = shutil.which("chromedriver")
    if not driver:
        print("The viewer was not measured, since chromedriver is not installed.")
        return
    from selenium import webdriver
    from selenium.webdriver.support.wait import WebDriverWait

    bench.write_everyday()
    options = webdriver.ChromeOptions()
    for option in ("--headless", "--no-sandbox", "--disable-gpu", "--window-size=1366,768"):
        options.add_argument(option)
    print_heading(
        f"Dragging ct-bone in headless Chromium, which shares {bench.cpu_name()}",
        ["back end", "pictures a second", "their size"],
    )
    for backend in bench.backends:
        command = [str(bench.program), "view", f"{bench.work}/ct-bone.json", "--no-browser", "-q"]
        with (
            subprocess.Popen([*command, f"--backend={backend}"], stdout=subprocess.PIPE) as server,
            webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser,
        ):
            try:
                assert server.stdout
                browser.get(server.stdout.readline().decode().strip())
                canvas = browser.find_element("id", "picture")
                WebDriverWait(browser, 120).until(
                    lambda page: page.find_elements("css selector", "[aria-busy=false]")
                )
                webdriver.ActionChains(browser).click_and_hold(canvas).perform()
                print_row(backend, *browser.execute_async_script(DRAG, SECONDS))
            finally:
                server.terminate()
