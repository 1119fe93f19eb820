package onebit.os.agent.boot;

import java.util.Optional;

/**
 * Why a version has not passed its trial.
 *
 * @param reason completes "version 2 was rolled back: "
 * @param inImage false when the cause may lie elsewhere, such as in the network
 */
record TrialFailure(String reason, boolean inImage) {
    static Optional<TrialFailure> fault(String reason) {
        return Optional.of(new TrialFailure(reason, true));
    }
}
