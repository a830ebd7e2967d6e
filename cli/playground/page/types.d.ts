// What the page and the simulator say to each other. The counterpart of src/.

interface SourceFile {
  name: string;
  text: string;
}

interface Project {
  mcu: string | null;
  builtin: string | null;
  /** Its text is hex. */
  image: SourceFile | null;
  files: SourceFile[];
  /** In hex. */
  message: string | null;
  function: string | null;
}

interface Lesson {
  title: string;
  text: string;
  files: SourceFile[];
  exercise: { mcu: string; function: string; secret: string | null };
}

interface PageData {
  project: Project | null;
  lessons: Lesson[];
  starters: { title: string; project: Project }[];
  worker: string;
  module: string;
}

interface SourceLine {
  file: string;
  line: number;
}

interface Mistake {
  is_error: boolean;
  message: string;
  /** Its line, then those of the macro calls that led there. */
  locations: SourceLine[];
  column: number;
  width: number;
}

interface JobReport {
  ok: boolean;
  verdict: string;
  errors: string[];
  notes: string[];
}

interface RunReport extends JobReport {
  mcu: string;
  cycles: number;
  exit_value: number | null;
  stack_bytes: number;
  console: string;
  fault: { address: number } | null;
  digest: { algorithm: string; value: string; expected: string; ok: boolean } | null;
}

interface Figures {
  run: RunReport;
  measure: { function: string; calls: number; max_cycles: number; flash_bytes: number; ram_bytes: number } | null;
  instructions: { name: string; address: number; cycles: number; count: number; function?: string; location?: SourceLine }[];
  folded: string;
  files: string[];
  listing: { address: number; bytes: number; lines: [number, number][] }[];
  warnings: Mistake[];
}

interface Form {
  instruction: string;
  title: string;
  description: string;
  operation: string;
  note: string;
  cores: { reason: string | null }[];
}

interface Advice {
  kind: string;
  address: number;
  cycles: number;
  bytes: number;
  message: string;
}

interface AdviceReport extends JobReport {
  total_cycles: number;
  saved_cycles: number;
  advice: Advice[];
  functions: { function: string; cycles: number; arithmetic: number; memory: number; moves: number; control: number }[];
}

interface Answers {
  catalogue: { builtins: { name: string; summary: string }[]; chips: { architecture: string; names: string[] }[] };
  sources: SourceFile[];
  explain: { forms: Form[] };
  figures: Figures;
  run: RunReport;
  record: { html: string | null; errors: string[] };
  advise: AdviceReport;
  verify: JobReport & { messages: number; algorithm: string; first_failure: { length: number; message: string; reason: string } | null };
  audit: JobReport & { findings: { severity: string; message: string; address: number; function: string; instruction: string }[] };
  check: { met: boolean; text: string; address: number | null }[];
}

/** Something to say at a line of the editor. */
interface Remark extends SourceLine {
  message: string;
  severity: "error" | "warning" | "info";
  column?: number;
  width?: number;
}
