// The panel below the graph: the verdict on the selection, its reasons, and its SQL.

const MOST_ITEMS = 200;

function drawDetail(app) {
  const { project, selection } = app;
  // With nothing selected, the most urgent model is the place to start reading.
  const place =
    selection ?? (project.models.length ? { model: project.ranked[0], slot: null } : null);
  const general = selection
    ? []
    : project.diagnostics.filter((each) => each.model !== place?.model.name);
  const others = section('Elsewhere in the project', general, diagnosticElement);
  if (!place) {
    fill(byId('detail'), element('div', 'about', others));
    return;
  }
  const { model, slot } = place;
  const reasons = reasonsFor(place);
  const code = element('div', 'code');
  code.tabIndex = 0;
  const mark = (causes) => showSql(project, model, code, causes);
  fill(
    byId('detail'),
    element(
      'div',
      'about',
      element('h2', '', titleParts(placeLabel(place))),
      factsElement(place),
      model.warning &&
        element('p', 'remark warning', element('b', '', 'Take care: '), model.warning),
      section('Why', reasons, (reason) => reasonElement(reason, mark)),
      section('Problems', model.diagnostics, diagnosticElement),
      slot && section('Reads', slot.inputs, (link) => neighbourElement(link.from, link.role)),
      slot && section('Feeds', slot.readers, (link) => neighbourElement(link.to, link.role)),
      !slot && selection && section('Reads', model.parents, modelEntry),
      !slot && selection && section('Feeds', model.children, modelEntry),
      others,
    ),
    code,
  );
  const located = reasons.filter(isLocated);
  const ownCause = slot && (slot.status === 'clean' || !located.length);
  mark(ownCause ? [slot] : located);
}

// A long title breaks after a dot.
function titleParts(label) {
  return label.split(/(?<=\.)/).map((part) => [nameElement(part), element('wbr')]);
}

function isLocated(reason) {
  return reason.after.length + reason.before.length > 0;
}

// A column that is not clean and has no reason of its own shares those of the whole model.
function reasonsFor({ model, slot }) {
  const reasons = model.reasons ?? [];
  if (!slot) return reasons;
  const own = reasons.filter((reason) => reason.slot === slot.number);
  if (slot.status === 'clean') return model.rebuild ? [] : own;
  return own.length ? own : reasons.filter((reason) => !reason.slot);
}

function factsElement({ model, slot }) {
  const category = model.category?.toLowerCase().replace('non_', 'non-').replace('_', ', ');
  const state = slot && model.change && `${slot.number ? 'column' : 'row set'} ${slot.status}`;
  const facts = [
    state || category,
    slot?.type,
    model.storage !== 'source' && model.storage,
    model.redefine && 'deployed again',
    model.status === 'opaque' && 'opaque',
  ];
  return element('p', 'facts', badge(model), facts.filter(Boolean).join(' · '));
}

function showSql(project, model, code, causes) {
  const marksOn = (side) => causes.flatMap((cause) => cause[side]);
  fill(code, sqlElement(project, model, { before: marksOn('before'), after: marksOn('after') }));
  // An opaque model's cause is what makes it opaque, which says less than the edit.
  const sights = [
    '.old mark, .new mark',
    model.status === 'opaque' ? '.old, .new' : 'mark',
    '.old, .new, mark',
  ];
  const first =
    sights.map((sight) => code.querySelector(sight)).find(Boolean) ??
    [...code.querySelectorAll('.keyword')].find((word) => /^select$/i.test(word.textContent));
  if (first) code.scrollBy(0, centreOf(first).y - centreOf(code).y);
}

function section(title, items, draw) {
  const left = items.length - MOST_ITEMS;
  return (
    items.length > 0 && [
      element('h3', '', title),
      items.slice(0, MOST_ITEMS).map(draw),
      left > 0 && element('p', 'empty', `and ${formatNumber(left)} more`),
    ]
  );
}

function reasonElement(reason, mark) {
  const words = reason.message
    .split(/(`[^`]*`)/)
    .map((run, at) => (at % 2 ? element('code', '', run) : run));
  if (!isLocated(reason)) return element('p', 'remark', words);
  const node = button('remark cause', words, () => mark([reason]));
  node.title = 'Mark this cause alone';
  return node;
}

function diagnosticElement({ severity, file, line, column, message, hint }) {
  return element(
    'p',
    `remark ${severity}`,
    element('b', '', `${severity}: `),
    message,
    file && element('small', '', `${file}:${line}:${column}`),
    hint && element('small', '', hint),
  );
}

function neighbourElement(slot, role) {
  return slotEntry(slot, element('span', 'note', role.replace('_', ' ')));
}

function watchDivider() {
  const resize = (pixels) => {
    const detail = byId('detail');
    detail.style.height = `${Math.max(60, Math.min(innerHeight - 200, detail.offsetHeight + pixels))}px`;
  };
  onDrag(
    byId('divider'),
    () => true,
    (event) => resize(-event.movementY),
  );
  byId('divider').addEventListener('keydown', (event) => {
    resize({ ArrowUp: 40, ArrowDown: -40 }[event.key] ?? 0);
  });
}
