package onebit.os.engine;

import static java.util.stream.Collectors.joining;

import java.util.List;
import onebit.os.base.Text;
import onebit.os.profile.EngineProfile;

/** An engine's profile as shell code. */
public record EngineScript(EngineProfile profile) {
    static final String PATH = "/usr/lib/1bit-os/engine.sh";

    /** Commands that set the engine's environment on one line, each ending in a semicolon. */
    public String exports(boolean gpu) {
        var fixed = profile.on(gpu).environment().entrySet().stream()
                .map(variable -> "export %s=%s; ".formatted(variable.getKey(), Text.shellWord(variable.getValue())))
                .collect(joining());
        var reserve = profile.memory().reserve();
        if (!gpu || reserve.variable().isEmpty()) {
            return fixed;
        }
        // The same formula as EngineProfile.Reserve.of, in shell, since only the box knows its GPU's memory size.
        return fixed
                + ("gtt=$(cat /sys/class/drm/card*/device/mem_info_gtt_total 2>/dev/null | head -n 1); "
                                + "mib=$((${gtt:-0} / 1048576 * %d / 100)); export %s=$((mib > 0 && mib < %3$d ? mib : %3$d)); ")
                        .formatted(reserve.percent(), reserve.variable(), reserve.maxMib());
    }

    /** The file at {@link #PATH}: a shell function that execs the engine for $device, passing on its arguments. */
    String text() {
        return """
                # Made from %s, and sourced by /usr/libexec/1bit-os/serve.
                engine() {
                %s    case $device in
                    gpu) %s ;;
                    *) %s ;;
                    esac
                }
                """.formatted(
                        EngineProfile.PATH,
                        optionsToVariables(),
                        exports(true) + exec(profile.onGpu().command()),
                        exports(false) + exec(profile.onCpu().command()));
    }

    /** A script that runs one of llama.cpp's tools on the GPU, under the GPU lock. */
    String tool(String name) {
        // Unset the GPU kernel cache. It belongs to the serve unit, which could not write there if this tool left files
        // owned by root.
        return "#!/bin/sh\n%sunset %s; %s\n"
                .formatted(
                        exports(true),
                        profile.cacheVariable(),
                        exec(List.of("1bit-gpu-lock", profile.toolFolder() + "/" + name)));
    }

    private static String exec(List<String> command) {
        return "exec " + Text.shellWords(command) + " \"$@\"";
    }

    private String optionsToVariables() {
        var cases = profile.options().variables().entrySet().stream()
                // llama.cpp reads an underscore in a long option as a hyphen.
                .map(option -> "        %s) variable=%s ;;\n"
                        .formatted(option.getKey().replaceAll("(?<=\\w)-", "[-_]"), option.getValue()))
                .collect(joining());
        return cases.isEmpty() ? "" : """
                    left=$#
                    while [ $left -gt 0 ]; do
                        case $1 in
                %s        *) variable= ;;
                        esac
                        if [ -n "$variable" ] && [ $left -gt 1 ]; then
                            export "$variable=$2"
                            shift 2
                            left=$((left - 2))
                        else
                            set -- "$@" "$1"
                            shift
                            left=$((left - 1))
                        fi
                    done
                """.formatted(cases);
    }
}
