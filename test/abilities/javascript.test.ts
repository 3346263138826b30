import { testAbilities } from './either-language.js';

testAbilities('javascript');
