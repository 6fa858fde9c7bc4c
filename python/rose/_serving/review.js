// Users' text is only ever set as textContent or as a value.
const byId = (id) => document.getElementById(id);
const token = document.querySelector("meta[name=rose-page]").content;
let rows = [], labels = {}, total = 0, place = 0, offered = [], isBusy = false;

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
  byId("count").textContent = row ? `${place + 1} of ${total}, the least sure first` : "";
  if (!row) return;
  const task = /^(\w+:[0-9a-f]{8})?(\+[0-9a-f]{8})?$/.test(row.task) ? "" : row.task;
  byId("whose").textContent = [task, row.owner.startsWith("user:") && row.owner].filter(Boolean).join(", ");
  byId("question").textContent = row.question;
  byId("verdict").textContent = row.held === "wrong" ? "Marked wrong:" : "Answered:";
  Object.assign(byId("answer"), { textContent: row.answer, className: row.held || "" });
  byId("rationale").textContent = row.rationale;
  byId("reasoning").hidden = !row.rationale;
  byId("labels").replaceChildren(...(labels[row.task] || []).map((label) => new Option(label, label)));
  byId("correction").value = "";
  byId("correction").blur();
  offered = [];
  const paths = row.votes.reduce((sum, [, count]) => sum + count, 0);
  list("votes", row.votes.map(([answer, count]) => [answer, `${count} of ${paths}`]), "None: from memory");
  list("neighbours", near.map(({ answer, question }) => [answer, question]), "None yet");
}

function keyOf({ id, owner, task }) {
  return { id, owner, task };
}

async function load() {
  ({ rows, labels, total } = await call("queue"));
}

async function judge(verdict) {
  const row = rows[place];
  if (!row) return;
  const made = await call("judge", { ...keyOf(row), shown: row.answer, ...verdict });
  rows.splice(place, 1);
  total -= 1;
  if (!rows.length && total) await load();
  return made.held ? `Marked wrong: ${made.answer}` : `Verified: ${made.answer}`;
}

async function undo() {
  const row = await call("undo");
  rows = rows.filter((other) => JSON.stringify(keyOf(other)) !== JSON.stringify(keyOf(row)));
  rows.splice(place, 0, row);
  total += 1;
  return "Undone.";
}

// One at a time, so that a quick second key cannot judge an answer that was never seen.
async function act(work) {
  if (isBusy) return;
  isBusy = true;
  let status;
  try {
    status = { textContent: (await work()) || "", className: "" };
    await show();
  } catch (error) {
    status = { textContent: error.message, className: "failed" };
  }
  Object.assign(byId("status"), status);
  isBusy = false;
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
  if (event.target === byId("correction")) return event.key === "Escape" && event.target.blur();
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
  if (answer) act(() => judge({ answer }));
});
act(load);
