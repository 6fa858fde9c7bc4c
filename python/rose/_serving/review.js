// Users' text is only ever set as textContent or as a value.
const byId = (id) => document.getElementById(id);
const token = document.querySelector("meta[name=rose-page]").content;
let rows = [], labels = {}, accuracy = {}, total = 0, place = 0, offered = [], isBusy = false;
let search = { text: "", label: "" }, changes = 0, refresher;

async function call(action, body = {}) {
  const headers = { "X-Rose-Page": token, "Content-Type": "application/json" };
  const reply = await fetch(`api/${action}`, { method: "POST", headers, body: JSON.stringify(body) });
  const fields = await reply.json();
  if (!reply.ok) throw new Error(fields.error.message);
  return fields;
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function list(id, entries, ifEmpty) {
  const items = entries.map(([answer, note]) => {
    if (!offered.includes(answer)) offered.push(answer);
    const digit = offered.indexOf(answer) + 1, item = element("li", "");
    item.append(digit <= 9 ? element("kbd", digit) : "", answer, element("small", note));
    return item;
  });
  byId(id).replaceChildren(...(items.length ? items : [element("li", ifEmpty)]));
}

async function show() {
  place = Math.max(0, Math.min(place, rows.length - 1));
  const row = rows[place];
  const near = row ? await call("neighbours", keyOf(row)).catch(() => []) : [];
  byId("card").hidden = !row;
  byId("empty").hidden = Boolean(row);
  showTotals();
  if (!row) return;
  const task = /^(\w+:[0-9a-f]{8})?(\+[0-9a-f]{8})?$/.test(row.task) ? "" : row.task;
  byId("whose").textContent = [task, row.owner.startsWith("user:") && row.owner].filter(Boolean).join(", ");
  byId("question").textContent = row.question;
  byId("verdict").textContent = row.held === "wrong" ? "Marked wrong:" : "Answered:";
  Object.assign(byId("answer"), { textContent: row.answer, className: row.held || "" });
  byId("rationale").textContent = row.rationale;
  byId("reasoning").hidden = !row.rationale;
  byId("labels").replaceChildren(...(labels[row.task] || []).map((label) => new Option(label, label)));
  byId("correction").value = row.draft ?? "";
  byId("correction").blur();
  offered = [];
  byId("add").hidden = !labels[row.task] || row.draft !== null;
  byId("columns").replaceChildren(...row.columns.flatMap(([name, cell]) => [element("dt", name), element("dd", cell)]));
  list("votes", row.candidates, "None: from memory");
  list("neighbours", near.map(({ answer, question }) => [answer, question]), "None yet");
}

function keyOf({ id, owner, task }) {
  return { id, owner, task };
}

function isSame(one, other) {
  return JSON.stringify(keyOf(one)) === JSON.stringify(keyOf(other));
}

function showTotals() {
  const estimate = accuracy[rows[place]?.task ?? Object.keys(accuracy)[0]];
  const [share, low, high] = (estimate || []).map((number) => Math.round(100 * number));
  const unknown = estimate === null ? "Accuracy not known yet" : "";
  byId("accuracy").textContent = estimate ? `About ${share}% right (${low} to ${high})` : unknown;
  byId("count").textContent = `${total.toLocaleString("en")} unverified`;
}

// The first `kept` rows stay, so that a new order never changes what is on the screen.
async function load(kept = 0) {
  const asked = changes, queue = await call("queue", search);
  if (asked !== changes) return;
  const seen = rows.slice(0, kept);
  rows = [...seen, ...queue.rows.filter((row) => !seen.some((other) => isSame(row, other)))];
  if (JSON.stringify(labels) !== JSON.stringify(queue.labels)) {
    const names = [...new Set(Object.values(queue.labels).flat())];
    byId("only").replaceChildren(new Option("All labels", ""), ...names.map((name) => new Option(name, name)));
    byId("only").value = search.label;
  }
  ({ labels, total, accuracy } = queue);
  byId("only").hidden = !Object.keys(labels).length;
  byId("rewrite").hidden = !queue.has_sheet;
  showTotals();
  if (!queue.is_fresh) refreshSoon();
}

function refreshSoon() {
  clearTimeout(refresher);
  refresher = setTimeout(() => isBusy || !rows.length || load(place + 1).catch(() => {}), 200);
}

async function filter() {
  search = { text: byId("search").value.trim(), label: byId("only").value };
  place = 0;
  await load();
}

async function addLabel() {
  const label = byId("correction").value.trim();
  if (!label) throw new Error("Type the new label first.");
  await call("add_label", { task: rows[place].task, label });
  await judge({ answer: label });
  await load(place + 1);
  return `Added and verified: ${label}. Add it to your file of labels too.`;
}

async function rewrite() {
  const { changed } = await call("rewrite");
  return Object.entries(changed).map(([name, count]) => `Rewrote ${name}: ${count} changed.`).join(" ");
}

async function judge(verdict) {
  const row = rows[place];
  if (!row) return;
  const made = await call("judge", { ...keyOf(row), shown: row.answer, ...verdict });
  rows.splice(place, 1);
  total -= 1;
  if (place >= rows.length) await load(place);
  return made.held ? `Marked wrong: ${made.answer}` : `Verified: ${made.answer}`;
}

async function undo() {
  const row = await call("undo");
  rows = rows.filter((other) => !isSame(other, row));
  rows.splice(place, 0, row);
  total += 1;
  return "Undone.";
}

// One at a time, so that a quick second key cannot judge an answer that was never seen.
async function act(work) {
  if (isBusy) return;
  isBusy = true;
  changes += 1;
  let status;
  try {
    status = { textContent: (await work()) || "", className: "" };
    await show();
  } catch (error) {
    status = { textContent: error.message, className: "failed" };
  }
  Object.assign(byId("status"), status);
  isBusy = false;
  refreshSoon();
}

const ACTIONS = {
  a: () => act(() => judge({ correct: true })),
  c: () => byId("correction").focus(),
  x: () => act(() => judge({ correct: false })),
  j: () => act(() => void (place += 1)),
  k: () => act(() => void (place -= 1)),
  u: () => act(undo),
};

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select")) return event.key === "Escape" && event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const answer = /^[1-9]$/.test(event.key) ? offered[event.key - 1] : undefined;
  const action = answer === undefined ? ACTIONS[event.key] : () => act(() => judge({ answer }));
  if (action) {
    event.preventDefault();
    action();
  }
});
for (const button of document.querySelectorAll("nav button")) {
  button.addEventListener("click", ACTIONS[button.dataset.key]);
}
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const answer = byId("correction").value.trim();
  // A draft that has been emptied says that no tag applies.
  if (answer || rows[place]?.draft) act(() => judge({ answer: answer || "[]" }));
});
byId("filter").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("search").blur();
  act(filter);
});
byId("only").addEventListener("change", (event) => {
  event.target.blur();
  act(filter);
});
byId("add").addEventListener("click", () => act(addLabel));
byId("rewrite").addEventListener("click", () => act(rewrite));
act(load);
