package onebit.os.api;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingDifference;
import onebit.os.settings.SettingsChange;

/** Requests about a box's settings. A client asks for a {@link Plan}, shows it, and has it applied. */
public sealed interface SettingsRequest<R> extends Request<R> {
    /** How long a change waits for its confirmation. 1bit-settings-reset.timer has the same figure. */
    Duration DEADLINE = Duration.ofMinutes(5);

    /** What a fresh login runs, with a plan's id or without. It sends {@link Confirm}. */
    List<String> CONFIRM_COMMAND = List.of("/usr/libexec/1bit-os/box", "confirm-settings");

    /**
     * The stored settings.
     *
     * @param withheld the secrets that are set, and are not in {@code values}
     * @param imageKeys the SSH keys that are part of the image, and so are not a setting
     */
    record Current(Map<Setting, String> values, List<Setting> withheld, List<String> imageKeys) {
        @Override
        public String toString() {
            return values.keySet().toString();
        }
    }

    /** Leaves out any value that is invalid, which `status` names. */
    @Call("settings.read")
    record Read(boolean secrets) implements SettingsRequest<Current> {}

    /**
     * Where a fresh login finds the box while a change waits.
     *
     * @param newAddress the wired ports' address, if the change gives them another
     * @param mayMove whether it may get an address that nobody knows yet, by DHCP
     * @param hostKey its public SSH host key
     */
    record Login(Optional<String> newAddress, boolean mayMove, String hostname, String hostKey) {}

    /**
     * What a change would do.
     *
     * @param confirmBy present for a change that could cut the operator off */
    record Plan(String id, List<SettingDifference> differences, Optional<Login> confirmBy) {}

    /** Checks a change, and changes nothing. */
    @Call("settings.plan")
    record MakePlan(SettingsChange change) implements SettingsRequest<Plan> {}

    /**
     * Applies a change, unless its plan is no longer {@code plan}. If it needs confirmation, only the network,
     * firewall, Wi-Fi and SSH keys take effect, and nothing is stored. It is not a job, since a power cut must undo it.
     */
    @Call("settings.apply")
    record Apply(SettingsChange change, String plan) implements SettingsRequest<Message> {}

    /**
     * Confirms and stores the pending change.
     *
     * @param connection sshd's SSH_CONNECTION: the client's address and port, then the server's
     */
    @Call("settings.confirm")
    record Confirm(Optional<String> plan, String connection) implements SettingsRequest<Message> {
        public Confirm {
            if (!connection.matches("\\S+ \\d{1,5} \\S+ \\d{1,5}")) {
                throw new BadInput(
                        "only a login over SSH can confirm a change", "run `1bit-os box HOST config --confirm`");
            }
        }
    }

    /** Undoes the unconfirmed change before its deadline. */
    @Call("settings.undo")
    record Undo() implements SettingsRequest<Message> {}

    /** Sent by the agent itself: adds the models of a box.toml that was in the setup folder. */
    @Call(value = "settings.setup-models", job = true)
    record AddSetupModels() implements SettingsRequest<Message> {}
}
