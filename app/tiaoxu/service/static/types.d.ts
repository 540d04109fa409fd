// The shapes that the page's modules share. The service's are described in docs/api.md.

/** Places in a list, the end excluded. */
export type Span = [start: number, end: number];

export interface Token {
  text: string;
  start: number;
  end: number;
  kind: string;
}

export interface Word {
  text: string;
  start: number;
  end: number;
  confidence: number;
  doubtful: boolean;
}

export interface Reordering {
  chosen: string;
  probabilities: Record<string, number>;
}

export interface RuleNode {
  span: Span;
  targetSpan: Span;
  rule: { source: string; target: string; origin: string; fragment?: string };
  features: Record<string, number>;
  reordering: Reordering | null;
  children: RuleNode[];
}

export interface Sentence {
  source: string;
  translation: string;
  tokens: Token[];
  words: Word[];
  alignment: [token: number, word: number][];
  confidence: number;
  checks: { start: number; end: number; message: string }[];
  features: Record<string, { value: number; weight: number }>;
  derivation: RuleNode;
  parse?: string;
}

export interface Explanation {
  translatedText: string;
  sentences: Sentence[];
}

export interface Answer {
  message: string;
  losses?: Record<string, number>;
  candidate?: Sentence;
}

export interface Model {
  decoders: Record<string, string[]>;
  network: boolean;
}

export interface Settings {
  charLimit: number;
  keyRequired: boolean;
  suggestions: boolean;
  supportedFilesFormat: string[];
}

export interface Correction {
  kind: "term" | "sentence";
  chinese: string;
  english: string;
  /** Only the team's have one. */
  id?: number;
  /** False for one of the team's that a newer one replaces. */
  inForce?: boolean;
  /** Equal for spellings of the same Chinese. */
  key?: string;
  /** Why it is not used, if it is not. */
  refusal?: string;
}

export interface CorrectionList {
  corrections: Correction[];
  total: number;
  canEdit: boolean;
}

/** A decoder with its reordering model, and the request's fields that ask for it. */
export interface System {
  name: string;
  options: { quality: string; decoder?: string; reordering?: string };
}

/** One system's translation of one sentence. */
export interface Version {
  system: System;
  sentence: Sentence;
}

/** What a row shows. A pending one has no versions yet, or old ones. */
export interface Entry {
  source: string;
  versions: Version[];
  pending: boolean;
}

/** What is pointed at in a sentence: a rule, and the places of some tokens and words. */
export interface Spot {
  node: RuleNode;
  tokens: number[];
  words: number[];
}
