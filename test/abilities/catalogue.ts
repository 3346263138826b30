import { tool } from '../../src/index.js';

const VERBS = 'get list create update delete archive restore export import share'.split(' ');
const NOUNS = `user team issue comment label project invoice payment refund customer order product coupon review ticket
  message channel thread calendar event meeting contact lead deal note document folder sheet slide board card branch
  commit release workflow secret webhook token bucket queue topic cluster node volume backup alert metric dashboard
  report policy`.split(/\s+/);

/** 500 tools, each named for a verb and a noun. */
export function catalogue() {
  const inputSchema = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
  const make = (verb, noun) =>
    tool({ description: `Use this to ${verb} a ${noun}.`, inputSchema, execute: ({ id }) => `${verb} ${noun} ${id}` });
  return Object.fromEntries(VERBS.flatMap((verb) => NOUNS.map((noun) => [`${verb}_${noun}`, make(verb, noun)])));
}
