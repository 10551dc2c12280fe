// What `model.rs` writes. Sizes and places are in pixels.

interface Index {
  file: string;
  functions: { name: string }[];
  targets: { name: string; run: Run | null }[];
  sites: Quotation[];
}

interface Run {
  results: { call: string; outcome: string; failed: boolean }[];
  /** The end of what it printed. */
  output: string;
  /** Only an emulator counts. */
  executed: number | null;
}

/** The lines round the place where a rule asked for a node or an instruction. */
interface Quotation {
  function: string;
  path: string;
  line: number;
  lines: string[];
  firstLine: number;
}

type DagStage = "built" | "lowered";
type Stage = "source" | "ir" | DagStage | "selected" | "code";

/** One function on one target. */
interface Stages extends Record<Stage, Item[]> {
  drawings: Record<DagStage, Drawing[]>;
  rules: Rule[];
  /** PTX has text in place of bytes. */
  codeBytes: number | null;
}

interface Item {
  text: string;
  /** The block of the IR. Lines of the source have none, nor do the stubs and constants after the code. */
  block: number | null;
  /** Indices into the stage before. */
  from?: number[];
  /** Indices into `Stages.rules`. */
  rules?: number[];
  /** A line's number, a node's name and type, or an offset in the code. */
  label?: string;
  /** That of a node, or why a line is in the code if it was not selected. */
  kind?: string;
  dagBlock?: number;
  /** In hexadecimal. */
  bytes?: string;
  /** How often it was executed. */
  count?: number;
}

interface Rule {
  action: string;
  subject: string;
  /** An index into `Index.sites`. */
  site?: number;
}

/** Some neighbouring nodes of one block of the DAG. */
interface Drawing {
  dagBlock: number;
  /** The index of the item in the first box. */
  first: number;
  size: [width: number, height: number];
  boxes: Box[];
  edges: Edge[];
}

type Box = [left: number, top: number, width: number, height: number];

interface Edge {
  ends: [input: number, user: number];
  links: ("operand" | "chain" | "glue")[];
  /** How far from the left it crosses each row between those. The rows are evenly spaced. */
  via: number[];
}

// What the scripts share.

/** For each stage, the indices of some items. */
type Lineage = Record<Stage, Set<number>>;

/** A block of the IR, all of them, or what comes after the code. */
type Scope = number | "all" | "after";

interface Choice {
  target: number;
  stage: Stage;
  index: number;
}
