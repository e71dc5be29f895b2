import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const { WHYPLAN, CHROMIUM, SCREENSHOTS } = process.env;
const folder = mkdtempSync(join(tmpdir(), "whyplan-"));
const browser = await chromium.launch({
  executablePath: CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function explain(args, options) {
  return execFileSync(WHYPLAN, [...args, "--format", "html"], { maxBuffer: 1 << 28, ...options });
}

function scenario(name) {
  const cwd = fileURLToPath(new URL(`../../scenarios/${name}`, import.meta.url));
  return explain(["plan.json", "--config", "config"], { cwd });
}

function planOf(changes) {
  const resource_changes = changes.map(([address, actions, before, after]) => ({
    address,
    mode: "managed",
    type: address.split(".")[0],
    name: address.split(/[.[]/)[1],
    change: { actions, before, after, after_unknown: {} },
  }));
  const plan = { format_version: "1.2", terraform_version: "1.15.5", planned_values: {}, resource_changes };
  return explain(["--no-config"], { input: JSON.stringify(plan) });
}

// Opens a report, runs the steps, and fails on any request, dialog or error of the page.
async function visit(name, html, options, steps) {
  const url = pathToFileURL(join(folder, `${name}.html`));
  writeFileSync(url, html);
  const page = await browser.newPage({ viewport: { width: 1100, height: 800 }, ...options });
  const trouble = [];
  page.on("request", (request) => request.url() === url.href || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push(dialog.message()) && dialog.dismiss());
  // The page's own CPU time, which other work on the machine does not inflate.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    return Math.round(metrics.find(({ name }) => name === "TaskDuration").value * 1000);
  };
  await page.goto(url.href);
  if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
  await steps(page, busy);
  assert.deepEqual(trouble, []);
  await page.close();
}

const shown = (page) =>
  page.$$eval("[data-action]:not([hidden]) > summary code", (names) => names.map((name) => name.textContent));
const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

test("search and filters narrow the changes, and the graph leads to them", () =>
  visit("light", scenario("wild-mixed-causes"), {}, async (page) => {
    await page.click('[data-by="cause"] [value="drift"]');
    assert.deepEqual(await shown(page), ["aws_cloudwatch_log_group.orders", "aws_ssm_parameter.feature_flag"]);
    await page.click('[data-by="action"] [value="create"]');
    assert.deepEqual(await shown(page), ["aws_ssm_parameter.feature_flag"]);
    await page.click('svg a:has-text("aws_sns_topic.events")');
    assert.match(await page.innerText(":target"), /order-events-v2/);
    await page.fill("#search", "RETENTION 365");
    assert.deepEqual(await shown(page), ["aws_cloudwatch_log_group.orders"]);
  }));

test("it follows the system's theme and has a switch", () =>
  visit("dark", scenario("attachment-update"), { colorScheme: "dark" }, async (page) => {
    assert.match(await page.innerText("table.access"), /loses[^]*not managed here/);
    assert.equal(await background(page), "rgb(15, 18, 23)");
    await page.click("#theme");
    assert.equal(await background(page), "rgb(255, 255, 255)");
  }));

test("it reads without scripts and on a phone", () =>
  visit("phone", scenario("order-azure-through-locals"), { javaScriptEnabled: false, viewport: { width: 390, height: 800 } }, async (page) => {
    assert.ok((await page.locator(".steps li").count()) > 1);
    assert.equal(await page.isVisible("#search"), false);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  }));

test("text from the plan stays text", () => {
  const text = '</pre></title></script><script>alert(1)</script><img src="x" onerror="alert(2)">';
  const html = planOf([
    [`aws_instance.a[${JSON.stringify(text)}]`, ["update"], { ami: "a" }, { ami: text }],
    ["aws_iam_role_policy_attachment.b", ["delete"], { role: text, policy_arn: text }, null],
  ]);
  return visit("hostile", html, {}, async (page) => {
    assert.equal(await page.textContent('[data-action="update"] ins'), text);
    assert.equal(await page.locator("script, img").count(), 1);
  });
});

test("5,000 changes can be searched and opened", (t) => {
  const queue = (n, delay) => ({ name: `queue-${n}`, delay_seconds: delay, tags: { Team: `team-${n % 50}` } });
  const change = (_, n) =>
    n % 10
      ? [`aws_sqs_queue.q["queue-${n}"]`, ["update"], queue(n, n), queue(n, n + 1)]
      : [`aws_iam_role_policy_attachment.a${n}`, ["delete"], { role: `role-${n}`, policy_arn: `arn:aws:iam::aws:policy/P${n}` }, null];
  return visit("large", planOf(Array.from({ length: 5000 }, change)), {}, async (page, busy) => {
    const loaded = await busy();
    await page.fill("#search", "queue-4321");
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    t.diagnostic(`CPU time: ${loaded} ms to load, ${(await busy()) - loaded} ms to search`);
    assert.equal(await page.innerText("section:has([data-action]) .count"), "1 of 5000");
    assert.deepEqual(await shown(page), ['aws_sqs_queue.q["queue-4321"]']);
    await page.click("[data-action]:not([hidden]) summary");
    assert.match(await page.innerText("[data-action]:not([hidden]) pre"), /4321 → 4322/);
  });
});
