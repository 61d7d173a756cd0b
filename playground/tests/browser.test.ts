// The playground in a browser. The suites share one process, so that each browser starts only once.
import "./browser/running";
import "./browser/programs";
import "./browser/links";
import "./browser/truth";
import "./browser/editing";
import "./browser/data";
import "./browser/results";
import "./browser/layout";
import "./browser/manual";
import { runScenarios } from "./browser/scenario";

runScenarios();
