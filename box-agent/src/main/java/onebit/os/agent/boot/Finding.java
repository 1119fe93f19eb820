package onebit.os.agent.boot;

import java.util.Optional;

/**
 * Why a version has not passed its trial.
 *
 * @param reason completes "version 2 was rolled back: "
 * @param inImage false when the cause may lie elsewhere, such as in the network
 */
record Finding(String reason, boolean inImage) {
    static Optional<Finding> fault(String reason) {
        return Optional.of(new Finding(reason, true));
    }
}
