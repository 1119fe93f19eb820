package onebit.os.agent.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.KeyRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Failure;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.RandomStringUtils;
import org.apache.commons.lang3.StringUtils;

/** One-time codes, which the page trades for an admin key. They are in /run, so no restart or `install` keeps one. */
public final class OneTimeCodes {
    /** Anyone can list it, so that the gateway knows whether there is a code. Only root can read the files. */
    private static final String FOLDER = "run/1bit/codes";

    private static final String ON_SCREEN = "screen";
    private static final String OVER_SSH = "ssh";

    /** Crockford's base 32, which has no letter that looks like a digit. */
    private static final String ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

    /** 16 characters give 80 bits. */
    private static final int LENGTH = 16;

    /** The authorized keys files that sshd_config names. */
    private static final List<String> SSH_KEY_FILES = List.of(
            "/etc/1bit/authorized_keys",
            "/var/lib/1bit/settings/ssh-keys",
            "/run/1bit/setup-keys",
            "/run/credentials/@system/ssh.authorized_keys.root");

    private final Machine machine;
    private final Path folder;

    /** The first boot makes this file together with the box's own API key. */
    private final Path unclaimed;

    public OneTimeCodes(Machine machine) {
        this.machine = machine;
        folder = machine.root().resolve(FOLDER);
        unclaimed = machine.state("unclaimed");
    }

    /** Whether any code exists, even an expired one. {@code root} is the root of the file system. */
    public static boolean anyExists(Path root) throws IOException {
        return !DurableFiles.list(root.resolve(FOLDER)).isEmpty();
    }

    /** Called for sign-in.txt in the setup folder. The code's ten minutes start when the screen first shows it. */
    public static void requestOnScreen(Machine machine) throws IOException {
        DurableFiles.write(request(machine), "", DurableFiles.PRIVATE);
    }

    /** The screen asks every few seconds. A box that nobody has a key to gets a new code whenever one expires. */
    public synchronized Optional<String> forScreen() throws IOException {
        noteKeys();
        var valid = read(ON_SCREEN);
        if (valid.isEmpty() && (Files.exists(unclaimed) || Files.exists(request(machine)))) {
            valid = Optional.of(make(ON_SCREEN));
        }
        DurableFiles.delete(request(machine));
        return valid;
    }

    synchronized String forOperator() throws IOException {
        return make(OVER_SSH);
    }

    /** Runs {@code makeAdmin} if the code is right. That invalidates all codes, unless {@code makeAdmin} fails. */
    synchronized String redeem(String typed, IOSupplier<String> makeAdmin) throws IOException {
        noteKeys();
        if (!matches(typed, ON_SCREEN) && !matches(typed, OVER_SSH)) {
            throw wrongCode();
        }
        // Invalidate the codes first, so that none can be used twice if the agent is killed in between.
        var spent = folder.resolveSibling("codes-spent");
        DurableFiles.deleteTree(spent);
        DurableFiles.rename(folder, spent);
        try {
            return makeAdmin.get();
        } catch (IOException | Failure e) {
            DurableFiles.rename(spent, folder);
            throw e;
        }
    }

    /** Marks the box as claimed once it has a key. That holds even if the key is revoked before the next redraw. */
    synchronized void noteKeys() throws IOException {
        if (Files.exists(unclaimed) && wasGivenAKey()) {
            DurableFiles.delete(folder.resolve(ON_SCREEN));
            DurableFiles.delete(unclaimed);
        }
    }

    public static BadInput wrongCode() {
        return new BadInput(
                "this code is wrong, used or more than %d minutes old".formatted(KeyRequest.CODE_LIFETIME.toMinutes()),
                "take the one that the box's screen shows now; if it shows none, run `1bit-os box HOST open`, or put an empty sign-in.txt in the setup folder of its disk and restart it");
    }

    private boolean wasGivenAKey() throws IOException {
        for (var file : SSH_KEY_FILES) {
            if (!DurableFiles.read(machine.path(file)).orElse("").isBlank()) {
                return true;
            }
        }
        return !Files.exists(machine.state("settings/api-key-is-ours"))
                || !new NamedKeys(machine.root()).list().isEmpty();
    }

    private String make(String place) throws IOException {
        var code = RandomStringUtils.secure().next(LENGTH, ALPHABET).replaceAll("(.{4})(?=.)", "$1-");
        // The expiry is an uptime, since the network may set the wall clock at any moment.
        var end = machine.time().uptime().plus(KeyRequest.CODE_LIFETIME);
        DurableFiles.write(folder.resolve(place), code + " " + end, DurableFiles.PRIVATE);
        return code;
    }

    private Optional<String> read(String place) throws IOException {
        var valid = DurableFiles.read(folder.resolve(place))
                .filter(line -> Duration.parse(StringUtils.substringAfter(line, ' '))
                                .compareTo(machine.time().uptime())
                        > 0)
                .map(line -> StringUtils.substringBefore(line, ' '));
        if (valid.isEmpty()) {
            DurableFiles.delete(folder.resolve(place));
        }
        return valid;
    }

    private boolean matches(String typed, String place) throws IOException {
        return read(place)
                .filter(code -> MessageDigest.isEqual(plain(code), plain(typed)))
                .isPresent();
    }

    private static byte[] plain(String code) {
        return StringUtils.replaceChars(code.toUpperCase(Locale.ROOT), "OIL- ", "011")
                .strip()
                .getBytes(UTF_8);
    }

    private static Path request(Machine machine) {
        return machine.run("code-wanted");
    }
}
