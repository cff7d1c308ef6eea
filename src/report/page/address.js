// A selection is kept in the address: #model=NAME, then &column=NAME or &rows.

function addressOf({ model, slot }) {
  const address = `#${new URLSearchParams({ model: model.id })}`;
  if (!slot) return address;
  if (!slot.number) return `${address}&rows`;
  const column = new URLSearchParams({ column: slot.name });
  return `${address}&${column}${firstNamed(model, slot.name) === slot ? '' : `&at=${slot.number}`}`;
}

function firstNamed(model, name) {
  model.slotsByName ??= new Map([...model.slots].reverse().map((slot) => [slot.name, slot]));
  return model.slotsByName.get(name);
}

// Null if the address names no model of this page.
function placeAt(project, address) {
  const parts = new URLSearchParams(address.slice(1));
  const model = project.byName.get(parts.get('model'));
  if (!model) return null;
  if (!parts.has('column')) return { model, slot: parts.has('rows') ? model.slots[0] : null };
  const name = parts.get('column');
  const placed = model.slots[Number(parts.get('at'))];
  return { model, slot: placed?.name === name ? placed : (firstNamed(model, name) ?? null) };
}
