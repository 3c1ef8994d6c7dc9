<?xml version="1.0" encoding="UTF-8"?>
<corpus lang="zh">
  <text id="d000">
    <sentence id="d000.s000">
      <wf lemma="我" pos="PRON">我</wf>
      <wf lemma="去" pos="VERB">去</wf>
      <instance id="d000.s000.t000" lemma="银行" pos="NOUN">银行</instance>
      <wf lemma="买" pos="VERB">买</wf>
      <instance id="d000.s000.t001" lemma="花" pos="NOUN">花</instance>
      <wf lemma="。" pos="PUNCT">。</wf>
    </sentence>
  </text>
</corpus>
