package onebit.os.engine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.channel.Versions;
import onebit.os.debian.Tools;
import onebit.os.pins.Lock;
import onebit.os.pins.PinName;
import onebit.os.pins.Sources;
import onebit.os.tree.Content;

/** Compares the versions that the pins' top CMakeLists.txt files ask for with those in the locked build root. */
final class BuildToolVersions {
    private static final String CMAKE_LISTS = "/CMakeLists.txt";
    private static final String VERSION = "(\\d+(?:\\.\\d+)*)";
    private static final String CMAKE = "(?im)^\\s*cmake_minimum_required\\s*\\(\\s*VERSION\\s+" + VERSION;

    /** Matches the engine's check for a minimum GCC version. Its submodules are compiled by the toolchain's clang. */
    private static final String GCC =
            "(?m)^if\\s*\\(.*\"GNU\".*CMAKE_CXX_COMPILER_VERSION\\s+VERSION_LESS\\s+%s\\s*\\)\\s*message\\(FATAL_ERROR"
                    .formatted(VERSION);

    private static final List<Requirement> REQUIREMENTS = List.of(
            new Requirement(PinName.ENGINE, "g++", Pattern.compile(GCC)),
            new Requirement(PinName.ENGINE, "cmake", Pattern.compile(CMAKE)),
            new Requirement(PinName.LLAMA_CPP, "cmake", Pattern.compile(CMAKE)),
            new Requirement(PinName.HRX_SYSTEM, "cmake", Pattern.compile(CMAKE)));

    private record Requirement(PinName pin, String tool, Pattern minimum) {}

    private BuildToolVersions() {}

    static List<BadInput> tooOld(Lock lock, Sources sources) throws IOException {
        var faults = new ArrayList<BadInput>();
        for (var requirement : REQUIREMENTS) {
            var commit = sources.pins().commit(requirement.pin());
            var script = sources.of(requirement.pin())
                    .files(commit, CMAKE_LISTS::equals)
                    .find(CMAKE_LISTS)
                    .orElse(Content.of(""));
            var minimum = requirement.minimum().matcher(script.text());
            if (minimum.find()) {
                var needed = minimum.group(1);
                lock.set(Tools.ENGINE.setName()).stream()
                        .filter(locked -> locked.name().equals(requirement.tool()))
                        .filter(locked -> Versions.ORDER.compare(upstreamVersion(locked.version()), needed) < 0)
                        .forEach(locked -> faults.add(new BadInput(
                                "%s at %s needs %s %s, and the lock has %s"
                                        .formatted(requirement.pin(), commit, locked.name(), needed, locked.version()),
                                "run `1bit-os bump debian`, or pin an older " + requirement.pin())));
            }
        }
        return faults;
    }

    private static String upstreamVersion(String debianVersion) {
        return debianVersion.replaceAll("^\\d+:|-[^-]*$", "");
    }
}
