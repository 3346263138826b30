// Tells the runtime of each error that the program handles: a rejection that is handled late is handled.
//
//     catch (e) { … }               catch (e) { $sptc.caught(e); … }
//     catch ({ code }) { … }        catch ($sptcError) { $sptc.caught($sptcError); try { throw $sptcError } catch ({ code }) { … } }
//     try { … } finally { … }       try { … } catch ($sptcError) { … } finally { … }, where the `finally` can jump out
//     p.then(done, failed)          p.then(done, $sptc.handler(failed))
import type { CallExpression, Program } from 'acorn';
import { simple } from 'acorn-walk';
import { RUNTIME, mark } from '../common/marks.js';
import type { Edits } from '../syntax/edits.js';
import { holds } from '../syntax/nodes.js';

const ERROR = `${RUNTIME}Error`;

function callsThen({ callee }: CallExpression): boolean {
  if (callee.type !== 'MemberExpression') return false;
  const { property, computed } = callee;
  return computed
    ? property.type === 'Literal' && property.value === 'then'
    : property.type === 'Identifier' && property.name === 'then';
}

export function watchCatches(program: Program, edits: Edits): void {
  simple(program, {
    CatchClause({ param, body }) {
      if (param && param.type !== 'Identifier') {
        const opening = mark(`${ERROR}){${RUNTIME}.caught(${ERROR});try{throw ${ERROR}}catch(`);
        return edits.wrap({ start: param.start, end: body.end }, opening, mark('}'));
      }
      if (!param) edits.insert(body.start, mark(`(${ERROR})`));
      edits.insert(body.start + 1, mark(`${RUNTIME}.caught(${param?.name ?? ERROR});`));
    },
    TryStatement({ block, handler, finalizer }) {
      if (handler || !holds(finalizer!, ['ReturnStatement', 'BreakStatement', 'ContinueStatement'])) return;
      edits.insert(block.end, mark(`catch(${ERROR}){${RUNTIME}.caught(${ERROR});throw ${ERROR}}`));
    },
    CallExpression(node) {
      const handler = node.arguments[1];
      if (handler && handler.type !== 'SpreadElement' && callsThen(node))
        edits.wrap(handler, mark(`${RUNTIME}.handler((`), mark('))'));
    },
  });
}
