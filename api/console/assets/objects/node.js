// Any node. One that is an object is shown as such, and any other by the statements about it.
import { h } from '../lib/dom.js';
import { replaceAddress } from '../lib/route.js';
import { opener } from '../ui/form.js';
import { button, card, pageHeader } from '../ui/widgets.js';
import { objectScreen } from './object.js';
import { openStatementEditor } from './statement-editor.js';
import { readStatements, statementsView } from './statements.js';

export async function nodeScreen(page) {
  const { dataset, session, params, signal } = page;
  const id = params.get('id') ?? '';
  const node = dataset.info.ontology ? await dataset.get(['node'], { id }, signal) : { term: id };
  signal.throwIfAborted();
  if (node.type) {
    replaceAddress(dataset.hrefOf(node));
    return objectScreen({ ...page, parts: [node.type, node.id] });
  }
  const { about, statements, omitted } = await readStatements(dataset, node.term, signal);
  const side = (title, inverse) => card(title,
    statementsView(about, statements.filter(({ subject }) => (subject !== node.term) === inverse), omitted.filter((omission) => Boolean(omission.inverse) === inverse)));
  return [
    pageHeader(h('bdi', about.prefixes.shortenAll(node.term)), h('code', node.term),
      session.canWrite && button('Edit statements', opener(() => openStatementEditor(dataset, node.term)), { symbol: 'edit' })),
    h('div.stack', side('Statements about it', false), side('Statements that point to it', true)),
  ];
}
