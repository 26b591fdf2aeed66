(** Advancing times to a frontier, so that more updates cancel: arrange/spine.go.

    The rule for any lattice, [advance], is that of differential dataflow. Gyre uses the
    cheaper [compact]. It is correct in any lattice, and in a distributive one, as the
    product order is, it is the same function.

    A frontier is written [f :: F], since with an empty one a trace keeps nothing. It need
    not be an antichain, so it may be all the readers' frontiers together. *)
From Gyre Require Export Lattice.

Section compaction.
  Context `{Lattice T}.
  Implicit Types (f t u v : T) (F : list T).

  Definition meet_of f F : T := foldr (⊓) f F.

  Definition advance f F t : T := meet_of (t ⊔ f) ((t ⊔.) <$> F).

  (** [Spine.since] and [meetOf] find the meet, and a merge joins each time with it. *)
  Definition compact f F t : T := t ⊔ meet_of f F.

  (** No reader at or beyond [F] can tell an update at [t] from one at [u]. *)
  Definition alike F t u : Prop := ∀ v, beyond F v → t ⊑ v ↔ u ⊑ v.

  Lemma meet_of_greatest f F u : u ⊑ meet_of f F ↔ ∀ t, t ∈ f :: F → u ⊑ t.
  Proof. induction F as [|g F IH]; simpl; rewrite ?meet_greatest, ?IH; set_solver. Qed.

  Lemma meet_of_lower f F t : t ∈ f :: F → meet_of f F ⊑ t.
  Proof. by apply meet_of_greatest. Qed.

  Lemma advance_greatest f F t u : u ⊑ advance f F t ↔ ∀ g, g ∈ f :: F → u ⊑ t ⊔ g.
  Proof.
    unfold advance. rewrite meet_of_greatest, <-(fmap_cons (t ⊔.)), <-!Forall_forall.
    apply Forall_fmap.
  Qed.

  Theorem advance_correct f F t : alike (f :: F) t (advance f F t).
  Proof.
    intros v (g & ? & ?). split; intros ?.
    - trans (t ⊔ g); [by apply (advance_greatest f F t)|by apply join_least].
    - etrans; [|done]. apply advance_greatest. intros. apply join_upper.
  Qed.

  (** It merges two times exactly when no reader can tell them apart, so no correct
      rewriting of times merges more. *)
  Theorem advance_optimal f F t u : advance f F t = advance f F u ↔ alike (f :: F) t u.
  Proof.
    split.
    { intros E v ?. by rewrite (advance_correct f F t v), (advance_correct f F u v), E. }
    assert (Hle : ∀ t u, alike (f :: F) t u → advance f F t ⊑ advance f F u).
    { clear t u. intros t u Halike. apply advance_greatest. intros g ?.
      assert (beyond (f :: F) (u ⊔ g)) by (exists g; split; [done|apply join_upper]).
      by apply (advance_correct f F t), Halike, join_upper. }
    intros Halike. apply (anti_symm (⊑)); apply Hle; [done|]. intros v ?. by rewrite (Halike v).
  Qed.

  (** Any time at or before the frontier is a safe floor. That is the contract of
      [Spine.NewReader], and it lets a merge go on with the since it started with. *)
  Lemma floor_correct floor F t : (∀ f, f ∈ F → floor ⊑ f) → alike F t (t ⊔ floor).
  Proof.
    intros Hfloor v (f & ?%Hfloor & ?). rewrite join_least.
    assert (floor ⊑ v) by (by trans f). tauto.
  Qed.

  Theorem compact_correct f F t : alike (f :: F) t (compact f F t).
  Proof. apply floor_correct, meet_of_lower. Qed.

  Theorem compact_is_advance f F t : distributive T → compact f F t = advance f F t.
  Proof.
    intros Hdistr. unfold compact, advance.
    induction F as [|g F IH]; csimpl; [done|]. by rewrite <-IH, Hdistr.
  Qed.

  Corollary compact_optimal f F t u :
    distributive T → compact f F t = compact f F u ↔ alike (f :: F) t u.
  Proof. intros. rewrite !compact_is_advance by done. apply advance_optimal. Qed.

  (** Compacting on the way to a later frontier loses nothing. *)
  Corollary compact_twice f F g G t :
    distributive T → (∀ v, beyond (g :: G) v → beyond (f :: F) v) →
    compact g G (compact f F t) = compact g G t.
  Proof.
    intros ? Hlater. apply compact_optimal; [done|]. intros v ?%Hlater.
    symmetry. by apply compact_correct.
  Qed.

  Corollary compact_invisible {U} f F v (updates : list (T * U)) :
    beyond (f :: F) v → upto v (prod_map (compact f F) id <$> updates) = upto v updates.
  Proof.
    intros Hv. induction updates as [|[t d] updates IH]; [done|].
    rewrite fmap_cons, (upto_cons v (compact f F t) d), upto_cons, IH.
    pose proof (compact_correct f F t v Hv). repeat case_decide; tauto.
  Qed.
End compaction.
