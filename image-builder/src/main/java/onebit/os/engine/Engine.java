package onebit.os.engine;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.base.Text;
import onebit.os.definition.EngineKind;
import onebit.os.format.Manifest;
import onebit.os.tree.Tree;

/** All that differs between the engines. Units, proxy, health check and tests are the same for each. */
public record Engine(
        EngineKind kind,
        Tree files,
        Launch onGpu,
        Launch onCpu,
        List<Manifest.Pin> pins,
        Architectures architectures,
        Origin origin) {
    private static final String SCRIPT = "/usr/lib/1bit-os/engine.sh";

    /** What the manifest must say of an engine, and what must not reach the image with it. */
    public record Origin(boolean trial, boolean privateKernels, LeakScan leaks) {}

    /** The box adds the model, its name, and the address to listen on. */
    public record Launch(Map<String, String> environment, List<String> command) {
        public Launch {
            // In one order, for the script and for cache keys.
            environment = new TreeMap<>(environment);
        }

        String shell() {
            var exports = environment.entrySet().stream()
                    .map(variable -> "export %s=%s; ".formatted(variable.getKey(), Text.shellWord(variable.getValue())))
                    .collect(joining());
            return exports + "exec " + Text.shellWords(command) + " \"$@\"";
        }
    }

    /** The Debian packages that an engine needs beside the base set. */
    public static List<String> packages(EngineKind kind) {
        return switch (kind) {
            case STOCK -> StockEngine.PACKAGES;
            case HRX -> HrxEngine.PACKAGES;
        };
    }

    /** The engine's files, with its registry and the script through which the serve unit starts it. */
    public Tree withScript() {
        return files.edit()
                .file(
                        Registry.PATH_IN_IMAGE,
                        Registry.EMPTY.with(kind, architectures).text())
                .file(SCRIPT, """
                # Sourced by /usr/libexec/1bit-os/serve.
                engine() {
                    case $device in
                    gpu) %s ;;
                    *) %s ;;
                    esac
                }
                """.formatted(onGpu.shell(), onCpu.shell()))
                .build();
    }
}
