// Inputs generated from a JSON Schema. The server judges the values; the attributes only help.
import { h } from '../lib/dom.js';
import { exactNumber, valueText, words } from '../lib/format.js';
import { Fault, parse } from '../lib/http.js';
import { field, select } from '../ui/widgets.js';

const longText = 120;

/** Returns the inputs for an object schema's properties, but for those left out, and their reader. */
export function schemaInputs({ properties = {}, required = [] }, leftOut) {
  const place = (name) => (required.includes(name) ? required.indexOf(name) : required.length);
  const inputs = Object.entries(properties).filter(([name]) => !leftOut.includes(name)).sort(([a], [b]) => place(a) - place(b))
    .map(([name, schema]) => ({ name, schema, ...inputFor(schema, { name, required: required.includes(name) && schema.default === undefined }) }));
  return {
    elements: inputs.map(({ name, schema, control }) => field([schema.title ?? words(name), !control.required && h('span.faint', ' optional')], control, hintFor(schema))),
    values: () => Object.fromEntries(inputs.filter(({ control }) => control.value !== '').map(({ name, control, read }) => [name, read(control.value)])),
  };
}

function hintFor({ description, minLength, maxLength }) {
  return [description, minLength && maxLength && `${minLength} to ${maxLength} characters.`].filter(Boolean).join(' ');
}

function inputFor(schema, attributes) {
  const choices = schema.enum ?? (schema.type === 'boolean' && [true, false]);
  const first = schema.default === undefined ? '' : valueText(schema.default);
  const bound = (value) => (value === undefined ? null : valueText(value));
  if (choices) {
    return { control: select([['', 'Choose…'], ...choices.map(valueText)], first, attributes), read: (text) => choices.find((choice) => valueText(choice) === text) };
  }
  if (schema.type === 'integer' || schema.type === 'number') {
    const limits = { min: bound(schema.minimum), max: bound(schema.maximum), step: schema.type === 'integer' ? 1 : 'any' };
    return { control: h('input', { ...attributes, ...limits, type: 'number', value: first }), read: exactNumber };
  }
  if (schema.type === 'string') {
    const limited = { ...attributes, minlength: schema.minLength, maxlength: schema.maxLength };
    const control = schema.maxLength > longText ? h('textarea', limited, first) : h('input', { ...limited, type: schema.format === 'date' ? 'date' : 'text', value: first });
    return { control, read: (text) => text };
  }
  if (schema.type === 'array' && schema.items?.type === 'string') {
    const control = h('textarea', { ...attributes, placeholder: 'One on each line' }, schema.default?.join('\n'));
    return { control, read: (text) => text.split('\n').map((line) => line.trim()).filter(Boolean) };
  }
  return { control: h('textarea.mono', { ...attributes, placeholder: 'JSON' }, first && JSON.stringify(schema.default)), read: (text) => readJSON(attributes.name, text) };
}

export function readJSON(name, text) {
  try {
    return parse(text);
  } catch (error) {
    throw new Fault({ message: `${name} must be JSON: ${error.message}` });
  }
}
