// The graph, from the JSON that ../html.c writes. A slot is a model's row set or a column.

function readProject() {
  const data = JSON.parse(byId('data').textContent);
  const models = data.models.map((model, index) => readModel(data, model, index));
  for (const model of models) {
    linkModel(data, models, model);
  }
  const byName = new Map();
  for (const model of models) {
    // Links name models, so those of one name must be told apart.
    model.id = byName.has(model.name) ? `${model.name}#${model.index}` : model.name;
    byName.set(model.id, model);
  }
  for (const diagnostic of data.diagnostics) {
    byName.get(diagnostic.model)?.diagnostics.push(diagnostic);
  }
  const target = data.target && models[0];
  return {
    models,
    byName,
    ranked: data.summary ? [...models].sort((a, b) => urgency(a) - urgency(b)) : models,
    summary: data.summary,
    downstream: data.target?.downstream,
    target: target && {
      model: target,
      slot: data.target.slot ? target.slots[data.target.slot] : null,
    },
    pieces: data.pieces,
    diagnostics: data.diagnostics,
  };
}

function readModel(data, model, index) {
  model.index = index;
  model.verdict = verdictOf(model, Boolean(data.summary));
  model.children = [];
  model.diagnostics = [];
  model.slots = model.slots.map((slot, number) => {
    const [name, code, inferred, inputs, after, before, type] = slot;
    const status = data.statuses[code];
    return { model, number, name, status, inferred, inputs, after, before, type, readers: [] };
  });
  return model;
}

function verdictOf(model, isDiff) {
  if (model.status === 'broken') return 'broken';
  if (model.change === 'removed') return 'removed';
  if (model.storage === 'source') return 'source';
  if (model.change) return model.rebuild ? 'rebuild' : 'skip';
  return isDiff ? 'untouched' : 'model';
}

// What the change did itself comes before what follows from it.
function urgency(model) {
  const order = ['broken', 'removed', 'rebuild', 'skip', 'untouched', 'source'];
  const verdict = model.verdict === 'source' && model.change ? 'rebuild' : model.verdict;
  return 2 * order.indexOf(verdict) + (model.change === 'indirect');
}

function linkModel(data, models, model) {
  const parents = new Set(model.parents.map((index) => models[index]));
  for (const slot of model.slots) {
    const numbers = slot.inputs;
    slot.inputs = [];
    for (let at = 0; at < numbers.length; at += 3) {
      const from = models[numbers[at]].slots[numbers[at + 1]];
      const link = { from, to: slot, role: data.roles[numbers[at + 2]] };
      slot.inputs.push(link);
      from.readers.push(link);
      parents.add(from.model);
    }
  }
  parents.delete(model);
  model.parents = [...parents];
  for (const parent of parents) {
    parent.children.push(model);
  }
}

function slotLabel(slot) {
  return slot.name ?? 'row set';
}

function placeLabel({ model, slot }) {
  if (!slot) return model.name;
  return slot.number ? `${model.name}.${slot.name}` : `rows of ${model.name}`;
}

function placeOf(slot) {
  return { model: slot.model, slot };
}

// How a role is drawn.
function wireKind(role) {
  if (['identity', 'transformation', 'aggregation'].includes(role)) return 'value';
  return role === 'join' || role === 'rows' ? role : 'filter';
}
