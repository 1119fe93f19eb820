package onebit.os.agent.settings;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.SettingsRequest;
import onebit.os.base.Json;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingDifference;
import org.apache.commons.lang3.StringUtils;

/**
 * A change that waits for a fresh login. All of it is in /run, so a power cut undoes it, whichever version boots next.
 * It waits for as long as the folder /run/1bit/unconfirmed exists, which apply-settings reads and removes.
 */
final class UnconfirmedChange {
    private static final List<String> FILES = Stream.of(Setting.values())
            .filter(Setting::needsConfirmation)
            .map(Setting::file)
            .distinct()
            .toList();

    private final Machine machine;
    private final Path folder;
    private final Path details;

    /**
     * @param deadline in seconds of uptime
     * @param oldConnections the two ports of each TCP connection that was open when it had come into force
     */
    record Details(
            String plan, List<String> keys, Map<String, String> edits, long deadline, List<String> oldConnections) {
        boolean predates(String sshConnection) {
            var fields = List.of(StringUtils.split(sshConnection, ' '));
            return !oldConnections.contains(ports(Integer.parseInt(fields.get(3)), Integer.parseInt(fields.get(1))));
        }
    }

    UnconfirmedChange(Machine machine) {
        this.machine = machine;
        folder = machine.run("unconfirmed");
        details = machine.run("unconfirmed.json");
    }

    static boolean isNeededFor(Map<String, String> edits) {
        return FILES.stream().anyMatch(edits::containsKey);
    }

    boolean waits() {
        return Files.exists(folder);
    }

    /** The last change's, also after it was confirmed or undone. */
    Optional<Details> last() {
        return Optional.of(details).filter(Files::exists).map(file -> Json.read(file, Details.class, "a change"));
    }

    long secondsLeft(Details change) {
        return Math.max(0, change.deadline() - machine.time().uptime().toSeconds());
    }

    void begin(SettingsRequest.Plan plan, Map<String, String> stored, Map<String, String> edits) throws IOException {
        var keys = plan.differences().stream().map(SettingDifference::key).distinct();
        var deadline = machine.time().uptime().plus(SettingsRequest.DEADLINE);
        save(new Details(plan.id(), keys.toList(), edits, deadline.toSeconds(), List.of()));
        var staged = machine.run("unconfirmed.new");
        DurableFiles.deleteTree(staged);
        SettingsFolder.makePrivate(staged);
        for (var name : FILES) {
            var text = edits.getOrDefault(name, stored.getOrDefault(name, ""));
            if (!text.isEmpty()) {
                DurableFiles.write(staged.resolve(name), text, DurableFiles.PRIVATE);
            }
        }
        DurableFiles.rename(staged, folder);
    }

    /** Records the connections that are open now, since none of them proves that a new login still works. */
    void noteOpenConnections() throws IOException {
        var open = new ArrayList<String>();
        var row = Pattern.compile("(?m)^ *\\d+: \\p{XDigit}+:(\\p{XDigit}{4}) \\p{XDigit}+:(\\p{XDigit}{4}) ");
        for (var table : List.of("/proc/net/tcp", "/proc/net/tcp6")) {
            row.matcher(DurableFiles.read(machine.path(table)).orElse(""))
                    .results()
                    .forEach(found -> open.add(
                            ports(Integer.parseInt(found.group(1), 16), Integer.parseInt(found.group(2), 16))));
        }
        var change = last().orElseThrow();
        save(new Details(change.plan(), change.keys(), change.edits(), change.deadline(), open));
    }

    private void save(Details change) throws IOException {
        DurableFiles.write(details, Json.MAPPER.writeValueAsString(change), DurableFiles.PRIVATE);
    }

    private static String ports(int own, int remote) {
        return own + " " + remote;
    }
}
