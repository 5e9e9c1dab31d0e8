package dev.holdfast.etcd;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;
import io.etcd.jetcd.op.Op;

/** The conditions that Txns are built from. A key that is absent has the revision 0. */
final class Txns {
    private Txns() {}

    static Cmp createdAt(ByteSequence key, long revision) {
        return new Cmp(key, Cmp.Op.EQUAL, CmpTarget.createRevision(revision));
    }

    static Cmp modifiedAt(ByteSequence key, long revision) {
        return new Cmp(key, Cmp.Op.EQUAL, CmpTarget.modRevision(revision));
    }

    /** A nested Txn. */
    static Op when(Cmp condition, Op then, Op... otherwise) {
        return Op.txn(new Cmp[] {condition}, new Op[] {then}, otherwise);
    }
}
