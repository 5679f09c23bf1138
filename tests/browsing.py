"""What to ask of a page in Chromium."""

from support import ROOT, need

AXE = ROOT / "tests/node/node_modules/axe-core/axe.min.js"
HOSTILE = (
    "'><img src=x onerror=\"document.title='owned'\"></div></ladder-player>"
    "</script><script>document.title='owned'</script> &amp; $x$"
)
CHECK = """async rules => (await axe.run({runOnly: rules, preload: false})).violations
    .map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 150)} ${nodes[0].failureSummary}`)"""
CLIPPED = """() => {
    const within = root => [...root.querySelectorAll("*")]
        .flatMap(node => [node, ...(node.shadowRoot ? within(node.shadowRoot) : [])]);
    const width = document.documentElement.clientWidth;
    const cut = node => node.getBoundingClientRect().right > width + 1
        || node.scrollWidth > node.clientWidth + 1 && getComputedStyle(node).overflowX != "visible";
    return within(document.querySelector("article, main"))
        .filter(node => node.checkVisibility() && !node.closest(".track") && cut(node))
        .map(node => node.outerHTML.slice(0, 150));
}"""


def faults(page, rules=("wcag2a", "wcag2aa", "wcag21a", "wcag21aa")):
    """What axe-core finds against WCAG 2.1 AA."""
    need(AXE.exists(), "needs: npm install --prefix tests/node")
    page.evaluate(AXE.read_text("utf-8"))
    return page.evaluate(CHECK, list(rules))


def clipped(page):
    """Whatever runs off the side. A label in the player's lanes is repeated in full below."""
    return page.evaluate(CLIPPED)
